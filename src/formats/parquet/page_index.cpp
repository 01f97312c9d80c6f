#include "formats/parquet/page_index.h"

#include <algorithm>

#include "formats/parquet/byte_cursor.h"
#include "types/zone_map.h"

namespace tiercel::parquet {
namespace {

RowRange rows_of_page(const ColumnChunk& chunk, std::span<const PageLocation> pages, std::size_t page) {
  return {pages[page].first_row, page + 1 == pages.size() ? chunk.value_count : pages[page + 1].first_row};
}

ZoneBounds unite(const ZoneBounds& a, const ZoneBounds& b) {
  ZoneBounds united = a.may_have_value ? a : b;
  united.may_have_null = a.may_have_null || b.may_have_null;
  if (!a.may_have_value || !b.may_have_value) return united;
  united.is_bounded = a.is_bounded && b.is_bounded;
  united.integers = a.integers.unite(b.integers);
  united.floats = {std::min(a.floats.min, b.floats.min), std::max(a.floats.max, b.floats.max, float_less)};
  united.min_text = std::min(a.min_text, b.min_text);
  united.max_text = std::max(a.max_text, b.max_text);
  return united;
}

}  // namespace

RowRanges intersect(const RowRanges& a, const RowRanges& b) {
  RowRanges shared;
  for (auto ours = a.begin(), theirs = b.begin(); ours != a.end() && theirs != b.end();) {
    const RowRange both{std::max(ours->first, theirs->first), std::min(ours->end, theirs->end)};
    if (both.first < both.end) shared.push_back(both);
    ++(ours->end < theirs->end ? ours : theirs);
  }
  return shared;
}

std::vector<PageLocation> read_page_locations(const ColumnChunk& chunk, FileBytes& bytes) {
  std::vector<PageLocation> pages = parse_offset_index(bytes.read(chunk.offset_index));
  bool is_sound = !pages.empty() && pages[0].first_row == 0;
  for (std::size_t page = 0; page < pages.size(); ++page) {
    const RowRange rows = rows_of_page(chunk, pages, page);
    is_sound &= rows.first <= rows.end && pages[page].bytes.offset >= chunk.pages.offset;
  }
  require(is_sound, "a page index does not match its column chunk");
  return pages;
}

void list_page_bytes(const ColumnChunk& chunk, std::span<const PageLocation> pages, const RowRanges& rows,
                     std::vector<FileRange>& ranges) {
  ranges.push_back({chunk.pages.offset, pages[0].bytes.offset - chunk.pages.offset});
  auto wanted = rows.begin();
  for (std::size_t page = 0; page < pages.size(); ++page) {
    const RowRange held = rows_of_page(chunk, pages, page);
    while (wanted != rows.end() && wanted->end <= held.first) ++wanted;
    if (wanted != rows.end() && wanted->first < held.end) ranges.push_back(pages[page].bytes);
  }
}

PageBounds::PageBounds(const ColumnType& column, const ColumnChunk& chunk, std::span<const PageLocation> pages,
                       FileBytes& bytes)
    : column_(column) {
  const std::string_view stored = bytes.read(chunk.column_index);
  bytes_.assign(stored.begin(), stored.end());
  std::vector<std::uint64_t> row_counts;
  for (std::size_t page = 0; page < pages.size(); ++page) {
    const RowRange rows = rows_of_page(chunk, pages, page);
    row_counts.push_back(rows.size());
    ends_.push_back(rows.end);
  }
  statistics_ = parse_column_index({bytes_.data(), bytes_.size()}, row_counts);
}

template <typename Visit>
void PageBounds::for_each_page(RowRange rows, Visit visit) const {
  for (std::size_t page = std::ranges::upper_bound(ends_, rows.first) - ends_.begin(); page < ends_.size(); ++page) {
    const RowRange held{page == 0 ? 0 : ends_[page - 1], ends_[page]};
    if (held.first >= rows.end) break;
    if (held.size() != 0) visit(held, StatedBounds(column_, statistics_[page], held.size()));
  }
}

RowRanges PageBounds::rows_that_may_pass(const ColumnFilter& filter, RowRange rows) const {
  RowRanges passing;
  for_each_page(rows, [&](RowRange held, const StatedBounds& bounds) {
    if (bounds.judge(filter) == ZoneVerdict::kNoRow) return;
    if (passing.empty() || passing.back().end != held.first) passing.push_back(held);
    passing.back().end = held.end;
  });
  return passing;
}

ZoneBounds PageBounds::zone_of(RowRange rows) const {
  ZoneBounds zone{.may_have_null = false, .may_have_value = false};
  for_each_page(rows, [&](RowRange /*held*/, const StatedBounds& bounds) { zone = unite(zone, bounds.zone()); });
  return zone;
}

}  // namespace tiercel::parquet
