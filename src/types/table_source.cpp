#include "types/table_source.h"

#include <algorithm>
#include <numeric>

#include "types/vector_ops.h"

namespace tiercel {

Vector select_rows(Vector column, const RowSelection& selection, Arena& arena) {
  if (selection.contiguous()) return slice(column, selection.first, selection.count, arena);
  if (selection.rows != nullptr) return gather(column, selection.rows, selection.count, arena);
  const Vector extent = slice(column, selection.first, selection.extent, arena);
  return compress(extent, selection.mask, selection.extent, selection.count, arena);
}

const RowIndex* selected_rows(const RowSelection& selection, Arena& arena) {
  if (!selection.contiguous() && selection.rows != nullptr) return selection.rows;
  auto* rows = arena.allocate<RowIndex>(selection.count);
  if (selection.contiguous()) {
    std::iota(rows, rows + selection.count, selection.first);
  } else {
    mask_to_rows(selection.mask, selection.extent, selection.first, rows);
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
