#include "storage/row_group.h"

#include <algorithm>

#include "common/error.h"
#include "storage/row_group_size.h"
#include "storage/segment_encoder.h"
#include "storage/table/column_builder.h"

namespace tiercel {
namespace {

// A smaller row group is likely to be joined with others, or to be committed through the log.
constexpr std::size_t kMinRowsToWriteAtOnce = 32 * 1024;

// Calls visit(selection) for the live rows, a block at a time.
void for_each_live_block(const RowGroup& group, Arena& scratch, FunctionRef<void(const RowSelection&)> visit) {
  const std::uint64_t* visible = group.visible_rows();
  for (std::size_t first = 0; first < group.row_count; first += kBlockRows) {
    scratch.reset();
    RowSelection selection = RowSelection::range(first, std::min(kBlockRows, group.row_count - first));
    if (visible != nullptr) {
      selection.mask = visible + first / 64;
      selection.count = count_set_bits(selection.mask, selection.extent);
    }
    if (selection.count != 0) visit(selection);
  }
}

PatchedColumn join_columns(const Type& type, std::span<const RowGroupPtr> row_groups, std::size_t column,
                           std::size_t row_count, Arena& arena) {
  Arena scratch(arena.pool());
  const ColumnLayout layout = {.lane = type.full_lane()};
  ColumnBuilder values(layout, row_count, arena);
  std::vector<PinnedColumn> pins;  // Long strings point into them.
  std::uint64_t stamp = 0;
  std::size_t done = 0;
  for (const RowGroupPtr& group : row_groups) {
    const PinnedColumn& pinned = pins.emplace_back(group->columns[column]);
    stamp = std::max(stamp, group->columns[column].stamp());
    for_each_live_block(*group, scratch, [&](const RowSelection& selection) {
      values.put(done, pinned.read(0, selection, layout, scratch), selection.count);
      done += selection.count;
    });
  }
  return {.segment = values.encode(), .segment_stamp = stamp};
}

}  // namespace

std::uint64_t RowGroup::stamp() const {
  std::uint64_t latest = 0;
  for (const PatchedColumn& column : columns) latest = std::max(latest, column.stamp());
  return latest;
}

std::size_t RowGroup::lower_bound(RowId row) const {
  if (row <= first_id) return 0;
  if (row >= end_id()) return row_count;
  const auto offset = static_cast<std::size_t>(row - first_id);
  return id_offsets ? id_offsets->lower_bound(offset) : offset;
}

std::optional<RowIndex> RowGroup::find(RowId row) const {
  const std::size_t position = lower_bound(row);
  if (position == row_count || id_at(position) != row) return std::nullopt;
  if (deletions && !test_bit(deletions->visible_rows(), position)) return std::nullopt;
  return static_cast<RowIndex>(position);
}

std::size_t RowGroup::locate(std::span<const RowId> rows, RowIndex* positions) const {
  const RowId end = end_id();
  std::size_t count = 0;
  for (RowId least = first_id; count < rows.size() && rows[count] >= least && rows[count] < end; ++count) {
    positions[count] = static_cast<RowIndex>(rows[count] - first_id);
    least = rows[count] + 1;
  }
  if (!id_offsets) return count;
  const std::uint32_t* offsets = id_offsets->offsets();
  std::size_t next = 0;
  for (RowIndex& position : std::span(positions, count)) {
    if (offsets[next] != position) next = id_offsets->lower_bound(position);
    TIERCEL_CHECK(offsets[next] == position);
    position = static_cast<RowIndex>(next++);
  }
  return count;
}

Vector RowGroup::read_ids(std::size_t first_position, const RowSelection& selection, Arena& arena) const {
  const RowIndex* positions = selected_rows(selection, arena);
  auto* ids = arena.allocate<RowId>(selection.count);
  if (id_offsets) {
    const std::uint32_t* offsets = id_offsets->offsets() + first_position;
    for (std::size_t i = 0; i < selection.count; ++i) ids[i] = first_id + offsets[positions[i]];
  } else {
    const RowId first = first_id + static_cast<RowId>(first_position);
    for (std::size_t i = 0; i < selection.count; ++i) ids[i] = first + positions[i];
  }
  return vector_in_layout(ids, nullptr, {.lane = Lane::kInt64});
}

void RowGroup::set_ids(std::span<const RowId> ids, MemoryPool& memory) {
  first_id = ids.front();
  const bool consecutive = ids.back() - first_id + 1 == std::ssize(ids);
  id_offsets = consecutive ? nullptr : std::make_shared<IdOffsets>(ids, memory);
}

bool RowGroup::is_written() const {
  return (!id_offsets || id_offsets->is_written()) && (!deletions || deletions->is_written()) &&
         std::ranges::all_of(columns, [](const PatchedColumn& column) { return column.segment->is_written(); });
}

void RowGroup::write_to(const StorageContext& context) const {
  SegmentBundle bundle(context);
  for (const PatchedColumn& column : columns) {
    bundle.add(column.segment);
    if (is_short_of_memory(*context.memory)) bundle.write();
  }
  bundle.write();
  if (id_offsets) id_offsets->write_to(*context.file);
  if (deletions) deletions->write_to(*context.file);
}

RowGroupPtr encode_row_group(const Schema& schema, std::span<const std::vector<VectorPiece>> columns,
                             const StorageContext& context) {
  TIERCEL_CHECK(!schema.empty() && columns.size() == schema.size());
  const auto group = std::make_shared<RowGroup>();
  for (const VectorPiece& piece : columns[0]) group->row_count += piece.row_count;
  TIERCEL_CHECK(group->row_count != 0 && group->row_count <= kMaxRowGroupRows);
  const auto is_worth_writing = [&](std::size_t weight) {
    return context.file != nullptr && (weight >= std::max(kMinRowsToWriteAtOnce, context.row_group_rows / 2) ||
                                       is_short_of_memory(*context.memory));
  };
  const bool writes_at_once = is_worth_writing(group->row_count);
  Arena scratch(*context.memory);
  SegmentBundle bundle(context);
  for (std::size_t column = 0; column < schema.size(); ++column) {
    scratch.reset();
    const StoredSegmentPtr segment = StoredSegment::make(encode_segment(schema[column].type, columns[column], scratch));
    TIERCEL_CHECK(segment->row_count() == group->row_count);
    if (writes_at_once) bundle.add(segment);
    if (is_short_of_memory(*context.memory)) bundle.write();
    group->columns.push_back({.segment = segment});
  }
  bundle.write();
  if (!writes_at_once && is_worth_writing(weigh_rows(*group, group->row_count, context))) group->write_to(context);
  return group;
}

RowGroupPtr join_row_groups(const Schema& schema, std::span<const RowGroupPtr> row_groups, MemoryPool& memory) {
  const auto joined = std::make_shared<RowGroup>();
  for (const RowGroupPtr& group : row_groups) joined->row_count += group->live_count();
  // A copy, since what is later measured of these rows need not hold for the deleted ones.
  if (const auto span = row_groups.size() == 1 ? row_groups[0]->key_span->get() : nullptr) joined->key_span->set(*span);
  Arena arena(memory);
  Arena scratch(memory);
  auto* ids = arena.allocate<RowId>(joined->row_count);
  RowId* next = ids;
  for (const RowGroupPtr& group : row_groups) {
    for_each_live_block(*group, scratch, [&](const RowSelection& selection) {
      next = std::copy_n(group->read_ids(0, selection, scratch).values<RowId>(), selection.count, next);
    });
  }
  joined->set_ids({ids, next}, memory);
  for (std::size_t column = 0; column < schema.size(); ++column) {
    arena.reset();
    joined->columns.push_back(join_columns(schema[column].type, row_groups, column, joined->row_count, arena));
  }
  return joined;
}

}  // namespace tiercel
