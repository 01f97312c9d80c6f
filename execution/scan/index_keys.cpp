#include "execution/scan/index_keys.h"

#include <algorithm>

#include "execution/scan/filter_translation.h"
#include "expression/analysis.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

Vector vector_of(std::span<const Value> values, Arena& arena) {
  std::vector<VectorPiece> pieces;
  for (const Value& value : values) pieces.push_back({constant_vector(value, arena), 1});
  return concatenate(pieces, {.lane = values[0].type().full_lane()}, arena);
}

}  // namespace

std::vector<ColumnKeys> find_index_keys(const Scan& scan, const SourceScan& source, const QueryContext& context,
                                        Arena& arena) {
  std::vector<ColumnKeys> keys;
  const auto is_indexed = [&](const ScanColumn& column) { return source.is_indexed(column.source_index); };
  if (std::ranges::none_of(scan.columns, is_indexed)) return keys;
  for (const ExprPtr& condition : scan.filters) {
    if (condition->arguments.size() > kBatchRows || can_fail(*condition, context.columns)) continue;
    const std::optional<std::vector<Value>> values = listed_values(*condition);
    if (!values || values->empty()) continue;
    for_each_column(*condition, [&](ColumnId id) {
      const ScanColumn& column = *std::ranges::find(scan.columns, id, &ScanColumn::column);
      if (is_indexed(column)) keys.push_back({column.source_index, vector_of(*values, arena), values->size()});
    });
  }
  return keys;
}

}  // namespace tiercel
