#include "storage/segment.h"

#include <algorithm>

#include "types/fetch_kernels.h"

namespace tiercel {

void Segment::filter(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
                     Arena& arena) const {
  if (std::holds_alternative<IsNull>(filter)) {
    apply_filter(filter, {.validity = validity_from(rows.first)}, rows.count, mask, arena);
  } else {
    intersect_mask(mask, validity_from(rows.first), rows.count);
    filter_values(filter, layout, rows, mask, arena);
  }
}

Vector Segment::read(std::size_t first_row, const RowSelection& selection, const ColumnLayout& layout,
                     Arena& arena) const {
  Vector result = read_values(first_row, selection, layout, arena);
  result.validity = select_validity(validity_from(first_row), selection, arena);
  result.stable = header().lane != Lane::kString || layout.dictionary != nullptr;
  return result;
}

void Segment::decode_and_filter(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows,
                                std::uint64_t* mask, Arena& arena) const {
  Arena scratch(arena.pool());
  for (std::size_t first = 0; first < rows.count; first += kBlockRows) {
    const std::size_t count = std::min(kBlockRows, rows.count - first);
    if (count_set_bits(mask + first / 64, count) == 0) continue;
    scratch.reset();
    const Vector values = read_values(rows.first, RowSelection::range(first, count), layout, scratch);
    apply_filter(filter, values, count, mask + first / 64, scratch);
  }
}

const std::uint64_t* Segment::validity_from(std::size_t first_row) const {
  return zone().null_count == 0 ? nullptr : section<std::uint64_t>(header().validity) + first_row / 64;
}

}  // namespace tiercel
