#include "optimizer/analysis/sampling.h"

#include <algorithm>
#include <array>

#include "optimizer/support/expressions.h"

namespace tiercel {
namespace {

using Mask = std::array<std::uint64_t, mask_words(kBatchRows) + kSimdPadding / sizeof(std::uint64_t)>;

// No rows unless every column has a sample.
Batch sample_of(const Scan& scan, const ColumnList& columns) {
  Batch batch;
  for (const ColumnId column : columns) {
    const auto scanned = std::ranges::find(scan.columns, column, &ScanColumn::column);
    const ColumnSample sample = scan.source->sample(scanned->source_index);
    if (sample.row_count == 0) return {};
    batch.columns.push_back(sample.values);
    batch.row_count = sample.row_count;
  }
  return batch;
}

}  // namespace

SampleCounts count_sample(const Scan& scan, const EvaluationContext& context) {
  constexpr std::size_t kMaxTriedFilters = 32;
  SampleCounts counts;
  counts.passing.resize(scan.filters.size());
  Arena arena(context.memory);
  Mask passing_all;
  passing_all.fill(~std::uint64_t{0});
  for (std::size_t i = 0; i < std::min(scan.filters.size(), kMaxTriedFilters); ++i) {
    if (is_pinned(scan.filters[i], context.columns)) continue;
    const ColumnList columns = columns_of(scan.filters[i]);
    const Batch batch = sample_of(scan, columns);
    if (batch.row_count == 0) continue;
    Mask passing{};
    fill_mask(passing.data(), batch.row_count);
    Predicate(scan.filters[i], columns, context).narrow(batch, passing.data(), arena);
    intersect_mask(passing_all.data(), passing.data(), batch.row_count);
    counts.row_count = batch.row_count;
    counts.passing[i] = count_set_bits(passing.data(), batch.row_count);
  }
  counts.passing_all = count_set_bits(passing_all.data(), counts.row_count);
  return counts;
}

}  // namespace tiercel
