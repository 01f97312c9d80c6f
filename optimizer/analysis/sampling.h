// Measures a scan's filters on the rows that its source keeps as a sample.
#pragma once

#include <optional>
#include <vector>

#include "expression/evaluator.h"
#include "plan/plan.h"

namespace tiercel {

struct SampleCounts {
  std::size_t row_count = 0;
  std::vector<std::optional<std::size_t>> passing;  // For each filter alone; nothing for one that was not tried.
  std::size_t passing_all = 0;                      // Of the filters that were tried.
};

// A filter that can fail or is volatile is not tried, and none is if the source has no sample.
SampleCounts count_sample(const Scan& scan, const EvaluationContext& context);

}  // namespace tiercel
