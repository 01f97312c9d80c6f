#pragma once

#include "gpu/operators/planning.h"

namespace tiercel::gpu {

// The chains for a Join node. plan_input(i) plans the node's input i; the build side is asked for first.
ChainList plan_join(Planning& planning, const PlanNode& node, FunctionRef<ChainList(std::size_t)> plan_input);

}  // namespace tiercel::gpu
