// The second half of a grouping: sources whose morsels merge what the workers have, a cache-sized part each, and yield
// every group exactly once. Their batches are partial states with the words in kInt64.
#pragma once

#include "execution/aggregate/direct_table.h"
#include "execution/aggregate/group_block.h"
#include "execution/operator.h"

namespace tiercel {

// A morsel is a range of the domain. Without keys there is one group, even if no row has occurred.
std::unique_ptr<Source> merge_direct_tables(const GroupingPlan& plan, std::vector<const DirectTable*> tables);

// A morsel is a range of partitions, or a slice that shares no key with any other. Each worker's blocks are listed in
// order. Its prepare() may replace blocks with partitioned ones.
std::unique_ptr<Source> merge_blocks(const GroupingPlan& plan, std::vector<GroupBlock*> blocks);

}  // namespace tiercel
