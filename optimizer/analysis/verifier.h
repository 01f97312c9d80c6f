#pragma once

#include "plan/plan.h"

namespace tiercel {

enum class PlanStage : std::uint8_t {
  kLogical,   // A node may use any available column, and those of the left side of a dependent join above it.
  kPhysical,  // A node may use only the outputs of its inputs, and no join is dependent.
};

// Throws kInternal unless every column is defined once, and is available with its own type wherever it is used.
void verify_plan(QueryPlan& plan, PlanStage stage);

}  // namespace tiercel
