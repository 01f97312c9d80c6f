#include "optimizer/analysis/sampling.h"

#include <algorithm>

#include "optimizer/support/expressions.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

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

SampleCounts count_sample(const Scan& scan, const ExprList& filters, const EvaluationContext& context) {
  constexpr std::size_t kMaxTriedFilters = 32;
  SampleCounts counts;
  counts.passing.resize(filters.size());
  Arena arena(context.memory);
  counts.passing_rows.fill(~std::uint64_t{0});
  for (std::size_t i = 0; i < std::min(filters.size(), kMaxTriedFilters); ++i) {
    if (is_pinned(filters[i], context.columns)) continue;
    const ColumnList columns = columns_of(filters[i]);
    const Batch batch = sample_of(scan, columns);
    if (batch.row_count == 0) continue;
    SampleCounts::Mask passing{};
    fill_mask(passing.data(), batch.row_count);
    Predicate(filters[i], columns, context).narrow(batch, passing.data(), arena);
    intersect_mask(counts.passing_rows.data(), passing.data(), batch.row_count);
    counts.row_count = batch.row_count;
    counts.passing[i] = count_set_bits(passing.data(), batch.row_count);
  }
  counts.passing_all = count_set_bits(counts.passing_rows.data(), counts.row_count);
  return counts;
}

IntegerRange range_of_passing_rows(const Scan& scan, ColumnId column, const SampleCounts& counts, MemoryPool& memory) {
  Batch batch = sample_of(scan, {column});
  if (batch.row_count == 0 || counts.passing_all == 0) return {1, 0};
  Arena arena(memory);
  filter_batch(batch, counts.passing_rows.data(), arena);
  return measure_range(flatten(batch.columns[0], batch.row_count, arena), batch.row_count);
}

}  // namespace tiercel
