#pragma once

#include "execution/operator.h"

namespace tiercel {

// The operator for an Aggregate node.
std::unique_ptr<Breaker> make_aggregation(const PlanNode& node, QueryContext& context);

}  // namespace tiercel
