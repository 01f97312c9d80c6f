#pragma once

#include "execution/operator.h"

namespace tiercel {

// The stage for a Series node. However long a row's sequence is, it comes a batch at a time.
std::unique_ptr<Stage> make_series(const PlanNode& node, QueryContext& context);

}  // namespace tiercel
