#include "execution/window/window_rows.h"

#include <algorithm>

#include "execution/sort/sorted_rows.h"
#include "execution/spill/column_buffer.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

std::vector<Vector> join_columns(const ColumnList& columns, std::span<const Batch> batches, std::size_t row_count,
                                 Arena& arena, QueryContext& context) {
  // A frame's end, and one more than that, must be a RowIndex.
  constexpr std::size_t kMaxRows = ~RowIndex{0} - 1;
  if (row_count > kMaxRows) throw Error(ErrorCode::kLimitExceeded, "a window cannot have more than {} rows", kMaxRows);
  return join_batches(batches, layouts_of(columns, context.columns), row_count, arena, context);
}

}  // namespace

WindowRows::WindowRows(const Window& window, const ColumnList& columns, std::span<const Batch> batches,
                       std::size_t row_count, QueryContext& context)
    : window_(window),
      columns_(columns),
      row_count_(row_count),
      context_(context),
      arena_(context.memory),
      ordered_(join_columns(columns, batches, row_count, arena_, context), sort_keys(), row_count, context),
      partitions_(ordered_.mark_changes(window.partition.size())) {}

std::size_t WindowRows::position_of(ColumnId column) const {
  return static_cast<std::size_t>(std::ranges::find(columns_, column) - columns_.begin());
}

std::vector<SortColumn> WindowRows::sort_keys() const {
  std::vector<SortColumn> keys;
  for (const ColumnId column : window_.partition) keys.push_back({position_of(column)});
  for (const SortKey& key : window_.order) keys.push_back({position_of(key.column), key.descending, key.nulls_first});
  return keys;
}

const MarkedRows& WindowRows::peers() {
  if (window_.order.empty()) return partitions_;
  const std::size_t partition_keys = window_.partition.size();
  if (!peers_) peers_ = ordered_.mark_changes(partition_keys + window_.order.size(), &partitions_, partition_keys);
  return *peers_;
}

Vector WindowRows::whole(const Expression& operand) {
  if (operand.kind == ExpressionKind::kColumn) return whole(operand.column);
  const ColumnLayout layout = layout_of(operand.type, derive_facts(operand, context_.columns));
  Vector values = to_layout(constant_vector(operand.value, arena_), row_count_, layout, arena_);
  values.stable = true;
  return values;
}

Vector WindowRows::read(ColumnId column, const WindowBatch& batch) const {
  return ordered_.read(position_of(column), batch.first, batch.count, batch.arena);
}

Vector WindowRows::read(const Expression& operand, const WindowBatch& batch) const {
  return operand.kind == ExpressionKind::kColumn ? read(operand.column, batch)
                                                 : constant_vector(operand.value, batch.arena);
}

}  // namespace tiercel
