// The partial states of a grouping that does not fit in memory, split by the hash of their keys.
//
// A worker writes a key once each time it empties itself, so a common key makes no large partition. A morsel merges one
// partition in a table, which it spills in turn, a level deeper, if there are too many groups.
#pragma once

#include "execution/aggregate/grouping_plan.h"
#include "execution/spill/partitions.h"
#include "functions/aggregate/held_packing.h"

namespace tiercel {

class SpilledGroups {
 public:
  // One thread's way to add states.
  class Writer {
   public:
    Writer(SpilledGroups& owner, Fanout fanout);

    // Takes any number of partial states, with the words in kInt64.
    void write(const Batch& groups);
    void finish(std::vector<Partition>& partitions);

   private:
    SpilledGroups& owner_;
    PartitionWriter partitions_;
    TempWriter held_rows_;
  };

  SpilledGroups(const GroupingPlan& plan, OperatorBudget& budget);

  // Whether all the states of the plan can be written.
  static bool supports(const GroupingPlan& plan);

  // Any thread may call this.
  std::unique_ptr<Writer> make_writer() { return std::make_unique<Writer>(*this, fanout_); }
  // These two are for one thread at a time. The source yields batches as group_sources.h says, and needs this object.
  void adopt(Writer& writer) { writer.finish(partitions_); }
  std::unique_ptr<Source> merge();

 private:
  class Merge;
  class MergeStream;
  struct HeldState {
    HeldState(std::size_t first_column, const AccumulatorPlan& plan)
        : first_column(first_column), packing(*plan.kind, plan.arguments) {}

    std::size_t first_column;
    HeldPacking packing;
  };

  const GroupingPlan& plan_;
  OperatorBudget& budget_;
  Fanout fanout_;
  std::deque<HeldState> held_states_;
  std::vector<Partition> partitions_;
};

}  // namespace tiercel
