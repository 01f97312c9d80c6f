// Drops, on their way into a window that has a rank limit, most of the rows that cannot be within it.
//
// Each worker keeps a heap of the best scores in every partition, where a score is the first order key cut to 64 bits.
// A row whose score is worse than all in a full heap has that many rows strictly before it. The survivors are tested
// again when the heaps are final, so few are left in whatever order the rows came.
#pragma once

#include "execution/aggregate/grouping_plan.h"
#include "execution/operator.h"

namespace tiercel {

class RankFilter {
 public:
  RankFilter(const PlanNode& node, QueryContext& context);

  // One worker's end, which hands the rows that it keeps to `output`.
  std::unique_ptr<LocalSink> open(std::unique_ptr<LocalSink> output) const;

 private:
  class Local;

  GroupingPlan partitions_;
  std::vector<std::size_t> partition_positions_;
  SortKey key_;
  std::size_t key_position_;
  std::size_t limit_;
};

}  // namespace tiercel
