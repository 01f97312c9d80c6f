#include "storage/segment.h"

#include <algorithm>
#include <atomic>

#include "types/fetch_kernels.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

std::uint64_t new_segment_id() {
  static std::atomic<std::uint64_t> last_id = 0;
  return last_id.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace

Segment::Segment(Buffer bytes) : bytes_(std::move(bytes)), id_(new_segment_id()) {}

ZoneVerdict Segment::judge(const ColumnFilter& filter, const ColumnLayout& layout) const {
  return judge_with_nulls(filter, judge_values(filter, layout), zone().null_count, row_count());
}

ZoneVerdict Segment::judge_values(const ColumnFilter& filter, const ColumnLayout& /*layout*/) const {
  const Lane lane = header().lane;
  if (is_integer_lane(lane)) return judge_integers(filter, zone().integers, row_count());
  return lane == Lane::kString ? judge_text(filter, min_text(), max_text()) : judge_floats(filter, zone().floats);
}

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
  result.stable = true;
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
