#include "types/table_source.h"

#include <algorithm>
#include <numeric>

#include "types/fetch_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {

Vector select_rows(Vector column, const RowSelection& selection, Arena& arena) {
  if (selection.contiguous()) return slice(column, selection.first, selection.count, arena);
  if (column.is_constant()) return column;
  const std::size_t width = lane_bytes(column.lane);
  auto* data = arena.allocate<std::byte>(selection.count * width);
  if (selection.mask == nullptr || is_sparse(width, selection.count, selection.extent)) {
    fetch_rows(column.data, width, selected_rows(selection, arena), selection.count, data);
  } else {
    stream_rows(column.values<std::byte>() + selection.first * width, width, selection.mask, selection.extent, data);
  }
  column.data = data;
  column.validity = select_validity(column.validity, selection, arena);
  return column;
}

const RowIndex* selected_rows(const RowSelection& selection, Arena& arena) {
  if (!selection.contiguous() && selection.rows != nullptr) return selection.rows;
  auto* rows = arena.allocate<RowIndex>(selection.count);
  if (selection.contiguous()) {
    std::iota(rows, rows + selection.count, selection.first);
  } else {
    list_rows(selection.mask, selection.extent, selection.first, rows);
  }
  return rows;
}

void MorselReader::filter(std::size_t column, const ColumnFilter& filter, std::uint64_t* mask, std::size_t row_count,
                          Arena& arena) {
  Arena scratch(arena.pool());
  for (std::size_t first = 0; first < row_count; first += kBatchRows) {
    const std::size_t count = std::min(kBatchRows, row_count - first);
    if (count_set_bits(mask + first / 64, count) == 0) continue;
    scratch.reset();
    apply_filter(filter, read(column, RowSelection::range(first, count), scratch), count, mask + first / 64, scratch);
  }
}

}  // namespace tiercel
