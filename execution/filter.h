#pragma once

#include "execution/operator.h"

namespace tiercel {

// The stage for a Filter node.
std::unique_ptr<Stage> make_filter(const PlanNode& node, QueryContext& context);

}  // namespace tiercel
