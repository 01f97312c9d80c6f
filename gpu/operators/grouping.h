#pragma once

#include "gpu/operators/planning.h"

namespace tiercel::gpu {

// Throws NotOnDevice unless the device has all of the Aggregate node's functions.
void check_grouping(const PlanNode& node, const ColumnTable& columns, ScanStatistics& statistics);
// Plans the steps that fill its table, and returns the chain of its groups.
Chain plan_grouping(Planning& planning, const PlanNode& node, const ChainList& input);

}  // namespace tiercel::gpu
