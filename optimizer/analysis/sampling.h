// Measures a scan's filters on the rows that its source keeps as a sample.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "expression/evaluator.h"
#include "plan/plan.h"

namespace tiercel {

struct SampleCounts {
  using Mask = std::array<std::uint64_t, mask_words(kBatchRows) + kSimdPadding / sizeof(std::uint64_t)>;

  std::size_t row_count = 0;
  std::vector<std::optional<std::size_t>> passing;  // For each filter alone; nothing for one that was not tried.
  std::size_t passing_all = 0;                      // Of the filters that were tried.
  Mask passing_rows{};                              // Those that passing_all counts.
};

// The filters use the scan's columns. One that can fail or is volatile is not tried, and none is if the source has no
// sample.
SampleCounts count_sample(const Scan& scan, const ExprList& filters, const EvaluationContext& context);

// The values that an integral column has in the rows of the sample that passed. Empty if it has none.
IntegerRange range_of_passing_rows(const Scan& scan, ColumnId column, const SampleCounts& counts, MemoryPool& memory);

}  // namespace tiercel
