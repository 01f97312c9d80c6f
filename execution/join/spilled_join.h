// A join whose build side does not fit in memory.
//
// Both sides are split by the hash of their keys. As many build partitions as the budget allows come back into the
// join's own table, and are probed as the rows arrive. The other probe rows are written out, and a last pipeline joins
// the pairs of partitions (partition_join.h). So the rows of a join that spills do not keep the probe side's order.
#pragma once

#include <deque>

#include "execution/join/partition_join.h"

namespace tiercel {

class SpilledJoin {
 public:
  SpilledJoin(const JoinSpec& spec, JoinFootprint footprint, OperatorBudget& budget);

  // A writer that no one else has. It is for kept build rows, and after seal() for probe rows.
  BufferedPartitionWriter& borrow_writer();
  void add_build_rows(const Batch& kept, BufferedPartitionWriter& writer, Arena& scratch);

  // After the last build row. Fills and seals the table, which has no rows yet, and adds the filters that are
  // affordable.
  void seal(JoinTable& table, double probe_rows, const FilterDemands& demands, JoinFilters& filters);
  void release_filters() { filter_words_ = Arena(context_.memory); }

  // The probe rows that the table is for. The others are set aside.
  std::unique_ptr<BatchStream> open_resident_rows(BatchStream& input);

  // After the last probe row, these are a source of the rows that come of those set aside.
  std::size_t prepare();
  std::unique_ptr<MorselStream> open();

 private:
  class ResidentRowStream;

  void give_back(BufferedPartitionWriter& writer);
  void finish_writers(std::vector<Partition>& partitions);
  void build_filter(std::size_t key, const FilterDemand& demand, JoinFilters& filters);
  void load_resident_partitions(JoinTable& table);
  void add_pairs(Partition build, Partition probe, std::uint64_t all_probe_rows);

  PartitionJoin join_;
  OperatorBudget& budget_;
  QueryContext& context_;
  Fanout fanout_;
  std::mutex mutex_;
  std::deque<BufferedPartitionWriter> writers_;         // Guarded by mutex_.
  std::vector<BufferedPartitionWriter*> idle_writers_;  // Guarded by mutex_.
  std::atomic<bool> has_null_key_ = false;
  bool is_sealed_ = false;
  std::vector<Partition> build_;
  std::size_t resident_count_ = 0;  // The partitions before this one are in the table.
  Arena filter_words_;
  std::vector<PartitionPair> pairs_;
};

}  // namespace tiercel
