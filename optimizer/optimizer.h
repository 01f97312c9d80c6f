#pragma once

#include "common/optimizations.h"
#include "plan/plan.h"

namespace tiercel {

// Turns a bound plan into one that can run, as plan.h describes it. With every optimization off it still removes
// dependent joins, finds join keys and fills in each node's outputs.
void optimize(QueryPlan& plan, const Optimizations& optimizations, MemoryPool& memory);

}  // namespace tiercel
