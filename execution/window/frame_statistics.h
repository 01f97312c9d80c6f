// Evaluators for the aggregates whose states are too large to merge for each frame. Each is in the file of its name,
// and returns null for a call that it does not serve.
#pragma once

#include "execution/window/window_rows.h"

namespace tiercel {

std::unique_ptr<WindowEvaluator> make_moving_quantile(const WindowCall& call, WindowRows& rows);
std::unique_ptr<WindowEvaluator> make_moving_frequencies(const WindowCall& call, WindowRows& rows);

// The rows that pass the call's filter and whose first argument is not NULL. Null for all.
const std::uint64_t* rows_with_values(const WindowCall& call, WindowRows& rows, Arena& arena);
// The rows that pass the call's filter. Null for all.
const std::uint64_t* rows_passing_filter(const WindowCall& call, WindowRows& rows, Arena& arena);

}  // namespace tiercel
