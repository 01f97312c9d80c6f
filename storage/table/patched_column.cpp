#include "storage/table/patched_column.h"

#include <algorithm>
#include <optional>

#include "storage/dictionary_search.h"
#include "storage/table/column_builder.h"
#include "types/zone_bounds.h"

namespace tiercel {
namespace {

constexpr std::size_t kMinRowsPerPatchedRow = 16;
// A new patch takes in the one below it, unless that is this many times larger and not tiny.
constexpr std::size_t kPatchGrowth = 4;
constexpr std::size_t kTinyPatchRows = 16;

template <typename Visit>
void for_each_oldest_first(const Patch* patch, const Visit& visit) {
  if (patch == nullptr) return;
  for_each_oldest_first(patch->older.get(), visit);
  visit(*patch);
}

// The indexes [first, end) of the patch's positions that lie in a range.
std::pair<std::size_t, std::size_t> entries_within(const Patch& patch, std::size_t first_row, std::size_t row_count) {
  const std::span<const RowIndex> positions = patch.positions();
  const auto first = std::lower_bound(positions.begin(), positions.end(), first_row);
  return {first - positions.begin(),
          std::lower_bound(first, positions.end(), first_row + row_count) - positions.begin()};
}

ColumnBuilder read_whole(const PinnedColumn& column, std::size_t row_count, Lane lane, Arena& arena) {
  ColumnBuilder values({.lane = lane}, row_count, arena);
  Arena scratch(arena.pool());
  for (std::size_t first = 0; first < row_count; first += kBlockRows) {
    const auto rows = RowSelection::range(first, std::min(kBlockRows, row_count - first));
    Arena& block_arena = row_count <= kBlockRows ? arena : scratch;
    values.put(first, column.read(0, rows, {.lane = lane}, block_arena), rows.count);
    scratch.reset();
  }
  return values;
}

// Where each of `some` is in `all`.
std::span<const RowIndex> ranks_in(std::span<const RowIndex> all, std::span<const RowIndex> some, Arena& arena) {
  auto* ranks = arena.allocate<RowIndex>(some.size());
  RowIndex rank = 0;
  for (std::size_t i = 0; i < some.size(); ++i) {
    while (all[rank] != some[i]) ++rank;
    ranks[i] = rank;
  }
  return {ranks, some.size()};
}

// Adds the older patch's values where there is no new one.
void take_in(const Patch& older, std::span<const RowIndex>& positions, Vector& values, Lane lane, Arena& arena) {
  const std::span<const RowIndex> known = older.positions();
  auto* storage = arena.allocate<RowIndex>(known.size() + positions.size());
  const std::span<const RowIndex> all(storage, std::ranges::set_union(known, positions, storage).out);
  ColumnBuilder merged({.lane = lane}, all.size(), arena);
  merged.scatter(ranks_in(all, known, arena),
                 read_whole(PinnedColumn({.segment = older.values}), known.size(), lane, arena).vector());
  merged.scatter(ranks_in(all, positions, arena), values);
  positions = all;
  values = merged.vector();
}

std::shared_ptr<const Patch> push_patch(std::shared_ptr<const Patch> older, std::span<const RowIndex> positions,
                                        Vector values, Lane lane, std::uint64_t stamp, Arena& arena) {
  for (; older && older->positions().size() <= std::max(kTinyPatchRows, kPatchGrowth * positions.size());
       older = older->older) {
    take_in(*older, positions, values, lane, arena);
  }
  ColumnBuilder column({.lane = lane}, positions.size(), arena);
  column.put(0, values, positions.size());
  Patch patch = {arena.pool().allocate(positions.size_bytes()), column.encode(), stamp, std::move(older)};
  std::ranges::copy(positions, patch.position_storage.as<RowIndex>());
  return std::make_shared<Patch>(std::move(patch));
}

ZoneBounds bounds_of(const StoredSegment& segment) {
  const ZoneMap& zone = segment.zone();
  return {.may_have_null = zone.null_count != 0,
          .may_have_value = zone.null_count != segment.row_count(),
          .is_bounded = zone.null_count != segment.row_count() && segment.lane() != Lane::kInterval,
          .is_tight = true,
          .ascends = zone.ascending,
          .descends = zone.descending,
          .never_repeats = zone.strictly_ascending || zone.strictly_descending,
          .null_count = zone.null_count,
          .integers = zone.integers,
          .floats = zone.floats,
          .min_text = segment.min_text(),
          .max_text = segment.max_text()};
}

}  // namespace

ZoneBounds PatchedColumn::bounds() const {
  ZoneBounds zone = bounds_of(*segment);
  for_each_oldest_first(patch.get(), [&](const Patch& next) { widen(segment->lane(), zone, bounds_of(*next.values)); });
  return zone;
}

bool PatchedColumn::dictionary_rules_out(const ColumnFilter& filter, const ColumnLayout& layout) const {
  if (!segment->has_dictionary() || !is_searchable(filter)) return false;
  for (const Patch* next = patch.get(); next != nullptr; next = next->older.get()) {
    if (next->values->judge(filter, layout) != ZoneVerdict::kNoRow) return false;
  }
  const std::shared_ptr<const Dictionary> dictionary = segment->cheap_dictionary();
  return dictionary && !may_have_match(*dictionary, filter, layout.dictionary);
}

ZoneVerdict PatchedColumn::judge(const ColumnFilter& filter, const ColumnLayout& layout) const {
  const ZoneVerdict verdict = segment->judge(filter, layout);
  for (const Patch* next = patch.get(); next != nullptr; next = next->older.get()) {
    if (next->values->judge(filter, layout) != verdict) return ZoneVerdict::kSomeRows;
  }
  return verdict;
}

PatchedColumn PatchedColumn::updated(std::span<const RowIndex> positions, Vector values, Lane lane,
                                     std::uint64_t new_stamp, Arena& scratch) const {
  const std::size_t row_count = segment->row_count();
  std::size_t patched_count = positions.size();
  for_each_oldest_first(patch.get(), [&](const Patch& known) { patched_count += known.positions().size(); });
  if (patched_count * kMinRowsPerPatchedRow <= row_count) {
    return {segment, segment_stamp, push_patch(patch, positions, values, lane, new_stamp, scratch)};
  }
  if (positions.size() == row_count) {
    ColumnBuilder column({.lane = lane}, row_count, scratch);
    column.put(0, values, row_count);
    return {column.encode(), new_stamp};
  }
  const PinnedColumn pinned(*this);
  ColumnBuilder column = read_whole(pinned, row_count, lane, scratch);
  column.scatter(positions, values);
  return {column.encode(), new_stamp};
}

PatchedColumn PatchedColumn::folded(Lane lane, Arena& scratch) const {
  if (!patch) return *this;
  const PinnedColumn pinned(*this);
  return {read_whole(pinned, segment->row_count(), lane, scratch).encode(), stamp()};
}

bool PinnedColumn::bound_blocks(std::size_t first_row, std::span<ZoneBounds> blocks) const {
  if (!segment_->bound_blocks(first_row, blocks)) return false;
  for_each_oldest_first(patch_, [&](const Patch& patch) {
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      const auto [first, end] = entries_within(patch, first_row + block * kBlockRows, kBlockRows);
      if (first != end) widen(segment_->header().lane, blocks[block], bounds_of(*patch.values));
    }
  });
  return true;
}

void PinnedColumn::filter(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
                          Arena& arena) const {
  if (patch_ == nullptr) return segment_->filter(filter, layout, rows, mask, arena);
  auto* selected = arena.allocate<std::uint64_t>(mask_words(rows.count));
  std::copy_n(mask, mask_words(rows.count), selected);
  segment_->filter(filter, layout, rows, mask, arena);
  for_each_oldest_first(patch_, [&](const Patch& patch) {
    const auto [first, end] = entries_within(patch, rows.first, rows.count);
    if (first == end) return;
    const RowSpan tested = {first / kBlockRows * kBlockRows, end - first / kBlockRows * kBlockRows};
    auto* passes = arena.allocate<std::uint64_t>(mask_words(tested.count));
    fill_mask(passes, tested.count);
    patch.values->pin()->filter(filter, layout, tested, passes, arena);
    const std::span<const RowIndex> positions = patch.positions();
    for (std::size_t entry = first; entry < end; ++entry) {
      const std::size_t row = positions[entry] - rows.first;
      (test_bit(selected, row) && test_bit(passes, entry - tested.first) ? set_bit : clear_bit)(mask, row);
    }
  });
}

Vector PinnedColumn::apply_patches(Vector stored, std::size_t first_row, const RowSelection& selection,
                                   const ColumnLayout& layout, Arena& arena) const {
  std::optional<ColumnBuilder> patched;
  const RowIndex* rows = nullptr;
  for_each_oldest_first(patch_, [&](const Patch& patch) {
    const auto [first, end] = entries_within(patch, first_row + selection.first, selection.extent);
    if (first == end) return;
    if (rows == nullptr) rows = selected_rows(selection, arena);
    auto* entries = arena.allocate<RowIndex>(std::min(end - first, selection.count));
    auto* targets = arena.allocate<RowIndex>(std::min(end - first, selection.count));
    const std::span<const RowIndex> positions = patch.positions();
    std::size_t count = 0;
    const RowIndex* next = rows;
    for (std::size_t entry = first; entry < end; ++entry) {
      next = std::lower_bound(next, rows + selection.count - 1, positions[entry] - first_row);
      if (*next != positions[entry] - first_row) continue;
      entries[count] = static_cast<RowIndex>(entry);
      targets[count++] = static_cast<RowIndex>(next - rows);
    }
    if (count == 0) return;
    if (!patched) patched.emplace(layout, selection.count, arena).put(0, stored, selection.count);
    patched->scatter({targets, count}, patch.values->pin()->read(0, selection_of({entries, count}), layout, arena));
  });
  return patched ? patched->vector() : stored;
}

}  // namespace tiercel
