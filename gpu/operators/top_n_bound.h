#pragma once

#include "gpu/operators/planning.h"

namespace tiercel::gpu {

// Drops most of the rows of `input` that cannot reach the output of the TopN above it, so that few are downloaded. The
// rest keep their order, and the CPU sorts them.
ChainList bound_for_top_n(Planning& planning, const TopN& top_n, const PlanNode& input, ChainList chains);

}  // namespace tiercel::gpu
