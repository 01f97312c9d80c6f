#pragma once

#include <string>

#include "plan/plan.h"
#include "plan/profile.h"

namespace tiercel {

// The plan as an indented tree, with what was measured if `profile` is given.
std::string explain(const QueryPlan& plan, const PlanProfile* profile = nullptr);
// The same, drawn as the only input of a node above it.
std::string explain_as_input(const QueryPlan& plan, const PlanProfile* profile);

}  // namespace tiercel
