#pragma once

#include "execution/operator.h"

namespace tiercel {

// The source for a Values node.
std::unique_ptr<Source> make_values(const PlanNode& node, QueryContext& context);

}  // namespace tiercel
