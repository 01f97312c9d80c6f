// One worker's share of a grouping. It takes no lock, and chooses from the rows that it meets how to find their groups:
//
//   ascending --a key descends--> hashing <--the table reduces little / some blocks later--> bypassing
//       |                            |                                                           |
//       +----------------------------+--the rows would pay for an array over the domain----------+--> direct
//
// Outside the direct mode it fills a cache-sized table, which it empties into blocks. Once the grouping has
// overflowed its budget, the worker empties all that it has into the temporary file instead.
#pragma once

#include "execution/aggregate/code_memo.h"
#include "execution/aggregate/direct_table.h"
#include "execution/aggregate/group_block.h"
#include "execution/aggregate/spilled_groups.h"

namespace tiercel {

class Grouping;

class LocalGrouping {
 public:
  LocalGrouping(const GroupingPlan& plan, Grouping& owner);
  LocalGrouping(const LocalGrouping&) = delete;
  LocalGrouping& operator=(const LocalGrouping&) = delete;

  // These two take batches as GroupingPlan describes them. Neither resets `scratch`.
  void add_rows(std::size_t pass, const Batch& batch, Arena& scratch);
  void add_partial_states(const Batch& groups, Arena& scratch);
  // Says that the next row need not follow the last in the input.
  void end_morsel(Arena& scratch);

  // Null unless the mode is direct.
  const DirectTable* direct_table() const { return direct_.get(); }
  // Moves all that it has into an array.
  void become_direct();
  // Empties the table into a block. `alone` says that no other worker has rows.
  void flush(bool alone);
  std::size_t unflushed_groups() const { return table_.size(); }
  // In the order of their rows.
  std::vector<GroupBlock>& blocks() { return blocks_; }
  // Writes out all that it has, and returns the writer that has all that it ever spilled.
  SpilledGroups::Writer& spill();

 private:
  enum class Mode : std::uint8_t { kAscending, kHashing, kBypassing, kDirect };

  void choose_first_mode();
  GroupedRows place(const Vector* keys, std::size_t count, Arena& scratch);
  GroupedRows place_runs(const Vector& word, const std::uint64_t* last_rows, std::size_t count, Arena& scratch);
  void adapt(std::size_t row_count, Arena& scratch);
  void flush_table(bool partition, Arena& scratch);

  void keep_within_budget();
  void spill_direct_table();

  const GroupingPlan& plan_;
  Grouping& owner_;
  Arena strings_;
  GroupTable table_;
  CodeMemo memo_;
  std::unique_ptr<DirectTable> direct_;
  std::vector<GroupBlock> blocks_;
  Batch groups_;
  std::unique_ptr<SpilledGroups::Writer> writer_;  // Null until it first spills.
  std::size_t max_hashed_groups_;
  std::size_t block_bytes_ = 0;
  std::size_t claimed_bytes_ = 0;
  std::size_t worker_bytes_ = 0;  // Once it has spilled.

  Mode mode_;
  std::int64_t last_word_;  // While ascending.
  std::size_t row_count_ = 0;
  std::size_t table_row_count_ = 0;  // Since the table was last empty.
  std::size_t flushed_groups_ = 0;
  std::size_t bypass_blocks_ = 0;  // How many the last bypass was to last.
  std::size_t bypass_blocks_left_ = 0;
};

}  // namespace tiercel
