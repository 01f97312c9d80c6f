// What is left to chance: samples, and random() once setseed() has given the session a sequence to follow.
#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

// `seed` is a constant from -1 to 1, or NULL.
ExprPtr bind_set_seed(const Value& seed, Session& session);
ExprPtr bind_random(const BindContext& context);

// Keeps some of the plan's rows, with all of its columns. It does nothing without a sample.
void apply_sample(PlanPtr& plan, const std::optional<syntax::Sample>& sample, const Environment& environment);

}  // namespace tiercel::binding
