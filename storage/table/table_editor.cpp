#include "storage/table/table_editor.h"

#include <algorithm>

#include "common/error.h"
#include "storage/row_group_size.h"
#include "storage/table/column_builder.h"
#include "storage/table/index_upkeep.h"
#include "storage/table/tasks.h"

namespace tiercel {
namespace {

constexpr double kMaxHintsPerRow = 2;
// A delete that leaves less than this share of a row group drops the deleted rows at once.
constexpr std::size_t kMinLiveShare = 8;

StoredSegmentPtr encode_column(const Type& type, Vector values, std::size_t row_count, Arena& scratch) {
  scratch.reset();
  ColumnBuilder column({.lane = type.full_lane()}, row_count, scratch);
  column.put(0, values, row_count);
  return column.encode();
}

// Whether joining some row groups makes the first of them grow enough to pay for encoding its rows again. Beyond the
// size of a tail, a row is encoded only twice more on its way into a full row group.
bool is_worth_joining(std::size_t first_rows, std::size_t total_rows) {
  return total_rows <= Tail::kMaxRows ? 2 * total_rows >= 3 * first_rows : 2 * total_rows >= 15 * first_rows;
}

// Updated rows [first, first + count) are in the `index`-th row group, of which `group` is a copy.
struct GroupUpdate {
  std::size_t index;
  std::shared_ptr<RowGroup> group;
  std::size_t first;
  std::size_t count;
};

std::vector<GroupUpdate> plan_updates(const RowGroupList& groups, std::span<const RowId> rows) {
  std::vector<GroupUpdate> updates;
  for (std::size_t first = 0; first < rows.size(); first += updates.back().count) {
    const std::size_t index = groups.index_of(rows[first]);
    TIERCEL_CHECK(index < groups.size());
    const std::span<const RowId> rest = rows.subspan(first);
    const auto count = static_cast<std::size_t>(std::ranges::lower_bound(rest, groups[index]->end_id()) - rest.begin());
    TIERCEL_CHECK(count != 0);
    updates.push_back({index, std::make_shared<RowGroup>(*groups[index]), first, count});
  }
  return updates;
}

// For each column of the new shape, its position in the old one.
std::vector<std::optional<std::size_t>> match_columns(const TableShape& old_shape, const TableShape& shape) {
  std::vector<std::optional<std::size_t>> origins(shape.schema.size());
  for (std::size_t column = 0; column < origins.size(); ++column) {
    const auto origin = static_cast<std::size_t>(std::ranges::find(old_shape.column_ids, shape.column_ids[column]) -
                                                 old_shape.column_ids.begin());
    if (origin < old_shape.schema.size() && old_shape.schema[origin].type == shape.schema[column].type) {
      origins[column] = origin;
    }
  }
  return origins;
}

}  // namespace

TableBody& TableEditor::body() {
  if (own_body_ == nullptr) {
    auto copy = std::make_shared<TableBody>(*state_.body);
    own_body_ = copy.get();
    state_.body = std::move(copy);
  }
  return *own_body_;
}

void TableEditor::append(std::span<const Vector> columns, std::size_t row_count) {
  TIERCEL_CHECK(columns.size() == state_.shape().schema.size());
  for (std::size_t done = 0; done < row_count;) {
    const std::size_t count = std::min(row_count - done, Tail::kMaxRows - state_.tail.size());
    const RowGroupList& groups = state_.body->groups;
    const bool fills_tails =
        state_.tail.size() == 0 && groups.size() != 0 && groups[groups.size() - 1]->row_count >= Tail::kMaxRows;
    state_.tail.append(columns, done, count, state_.shape(), fills_tails, state_.memory());
    if (state_.tail.size() == Tail::kMaxRows) seal_tail();
    done += count;
  }
}

void TableEditor::append(std::span<const RowId> ids, std::span<const Vector> columns) {
  skip_to(ids.front());
  if (ids.back() - ids.front() + 1 == std::ssize(ids)) return append(columns, ids.size());
  const auto group = std::make_shared<RowGroup>();
  group->row_count = ids.size();
  group->set_ids(ids, state_.memory());
  Arena scratch(state_.memory());
  for (std::size_t column = 0; column < columns.size(); ++column) {
    group->columns.push_back({encode_column(state_.shape().schema[column].type, columns[column], ids.size(), scratch)});
  }
  const RowGroupPtr added = group;
  append({&added, 1}, 0);
}

void TableEditor::append(std::span<const RowGroupPtr> row_groups, std::optional<RowId> shift) {
  if (row_groups.empty()) return;
  seal_tail();
  TableBody& table = body();
  const RowId first_row = table.end_row;
  for (const RowGroupPtr& group : row_groups) {
    TIERCEL_CHECK(group->columns.size() == table.shape->schema.size());
    RowGroup placed = *group;
    placed.first_id = shift ? placed.first_id + *shift : table.end_row;
    push_group(std::move(placed));
  }
  for (std::size_t index = 0; index < table.indexes.size(); ++index) {
    index_new_rows(state_, index, first_row, table.indexes[index], scheduler_);
  }
}

void TableEditor::skip_to(RowId next_row_id) {
  TIERCEL_CHECK(next_row_id >= state_.next_row_id());
  if (next_row_id == state_.next_row_id()) return;
  seal_tail();
  body().end_row = next_row_id;
}

void TableEditor::seal_tail() {
  if (state_.tail.size() == 0) return;
  const Tail tail = std::exchange(state_.tail, {});
  const auto group = std::make_shared<RowGroup>();
  group->row_count = tail.size();
  Arena values(state_.memory());
  Arena scratch(state_.memory());
  for (const Field& field : state_.shape().schema) {
    values.reset();
    const Vector column = tail.read(group->columns.size(), 0, tail.size(), values);
    group->columns.push_back({encode_column(field.type, column, tail.size(), scratch)});
  }
  const RowGroupPtr sealed = group;
  append({&sealed, 1}, std::nullopt);
}

void TableEditor::push_group(RowGroup group) {
  TableBody& table = body();
  TIERCEL_CHECK(group.first_id >= table.end_row && group.end_id() <= kMaxRowId);
  table.end_row = group.end_id();
  table.row_count += group.live_count();
  table.stamp = std::max(table.stamp, group.stamp());
  table.has_unlisted_extents |=
      std::ranges::any_of(group.columns, [](const PatchedColumn& column) { return column.segment->is_written(); });
  table.groups.push_back(std::make_shared<RowGroup>(std::move(group)));
  join_open_groups();
}

// Keeps the small row groups at the end of the table few.
void TableEditor::join_open_groups() {
  const TableBody& table = body();
  const RowGroupList& groups = table.groups;
  const auto can_join = [&](std::size_t first, std::size_t last, std::size_t weight) {
    return weight <= table.context.row_group_rows && groups[last]->end_id() - groups[first]->first_id <= kMaxIdSpan;
  };
  const std::size_t first_open = table.first_open_group();
  std::size_t end = first_open;
  std::size_t weight = 0;
  for (; end < groups.size() && can_join(first_open, end, weight + table.weight_of(*groups[end])); ++end) {
    weight += table.weight_of(*groups[end]);
  }
  if (end < groups.size() && end > first_open + 1) return replace_groups(first_open, end);

  std::size_t best = groups.size();
  weight = 0;
  for (std::size_t first = groups.size(); first-- > first_open;) {
    weight += table.weight_of(*groups[first]);
    if (!can_join(first, groups.size() - 1, weight)) break;
    if (is_worth_joining(table.weight_of(*groups[first]), weight)) best = first;
  }
  if (best < groups.size()) replace_groups(best, groups.size());
}

// By their join. They are near the end of the list.
void TableEditor::replace_groups(std::size_t first, std::size_t end) {
  RowGroupList& groups = body().groups;
  RowGroupPtr joined = join_row_groups(state_.shape().schema, groups.slice(first, end), state_.memory());
  if (body().is_large(body().weight_of(*joined))) {
    for (const PatchedColumn& column : joined->columns) {
      body().has_unlisted_extents |= write_if_short_of_memory(*column.segment);
    }
  }
  const std::vector<RowGroupPtr> later = groups.slice(end, groups.size());
  groups.truncate(first);
  groups.push_back(std::move(joined));
  for (const RowGroupPtr& group : later) groups.push_back(group);
}

bool TableEditor::write_if_short_of_memory(const StoredSegment& segment) const {
  const TableBody& table = *state_.body;
  if (!is_writer_ || table.context.file == nullptr || segment.is_written() || !is_short_of_memory(state_.memory())) {
    return false;
  }
  segment.write_to(table.context);
  return true;
}

void TableEditor::remove(const RowIdSet& rows) {
  if (rows.first_from(state_.body->end_row)) seal_tail();
  TableBody& table = body();
  RowGroupList& groups = table.groups;
  std::vector<std::size_t> touched;
  for (auto row = rows.first_from(0); row; row = rows.first_from(groups[touched.back()]->end_id())) {
    touched.push_back(groups.index_of(*row));
    TIERCEL_CHECK(touched.back() < groups.size() && *row >= groups[touched.back()]->first_id);
  }
  std::vector<RowGroupPtr> remainders(touched.size());
  run_tasks(rows.size() > kBatchRows ? scheduler_ : nullptr, touched.size(),
            [&](std::size_t i) { remainders[i] = without_rows(*groups[touched[i]], rows); });

  std::vector<std::size_t> emptied;
  for (std::size_t i = 0; i < touched.size(); ++i) {
    remainders[i] ? groups.set(touched[i], std::move(remainders[i])) : emptied.push_back(touched[i]);
  }
  if (!emptied.empty()) {
    const std::vector<RowGroupPtr> later = groups.slice(emptied.front(), groups.size());
    groups.truncate(emptied.front());
    for (std::size_t i = 0; i < later.size(); ++i) {
      if (!std::ranges::binary_search(emptied, emptied.front() + i)) groups.push_back(later[i]);
    }
  }
  table.row_count -= rows.size();
  table.removed_rows += rows.size();
  rebuild_stale_indexes(kMaxHintsPerRow);
}

// Null if no row is left.
RowGroupPtr TableEditor::without_rows(const RowGroup& group, const RowIdSet& rows) const {
  const std::size_t count = rows.count_within(group.first_id, group.end_id());
  if (count == group.live_count()) return nullptr;
  Arena scratch(state_.memory());
  auto* ids = scratch.allocate<RowId>(count);
  rows.list_within(group.first_id, group.end_id(), ids);
  const std::span positions(scratch.allocate<RowIndex>(count), count);
  TIERCEL_CHECK(group.locate({ids, count}, positions.data()) == count);

  const auto changed = std::make_shared<RowGroup>(group);
  changed->deletions = std::make_shared<Deletions>(group.deletions.get(), positions, group.row_count, state_.memory());
  const RowGroupPtr remainder = changed;
  if (remainder->live_count() * kMinLiveShare >= remainder->row_count) return changed;
  return join_row_groups(state_.shape().schema, {&remainder, 1}, state_.memory());
}

void TableEditor::update(std::span<const RowId> rows, std::span<const std::size_t> columns,
                         std::span<const Vector> values) {
  if (rows.empty() || columns.empty()) return;
  if (rows.back() >= state_.body->end_row) seal_tail();
  const auto is_affected = [&](const IndexShape& index) {
    return std::ranges::find_first_of(index.columns, columns) != index.columns.end();
  };
  std::optional<TableState> before;
  if (std::ranges::any_of(state_.shape().indexes, is_affected)) {
    before = state_;
    own_body_ = nullptr;
  }

  update_groups(rows, columns, values);
  if (!before) return;
  for (std::size_t index = 0; index < state_.shape().indexes.size(); ++index) {
    if (!is_affected(state_.shape().indexes[index])) continue;
    index_updated_rows(*before, state_, index, rows, body().indexes[index], scheduler_);
  }
  rebuild_stale_indexes(kMaxHintsPerRow);
}

void TableEditor::update_groups(std::span<const RowId> rows, std::span<const std::size_t> columns,
                                std::span<const Vector> values) {
  TableBody& table = body();
  ++table.stamp;
  const std::vector<GroupUpdate> updates = plan_updates(table.groups, rows);
  std::atomic<bool> has_written = false;
  run_tasks(rows.size() > kBatchRows ? scheduler_ : nullptr, updates.size() * columns.size(), [&](std::size_t task) {
    const GroupUpdate& update = updates[task / columns.size()];
    const std::size_t column = columns[task % columns.size()];
    Arena scratch(state_.memory());
    const std::span positions(scratch.allocate<RowIndex>(update.count), update.count);
    TIERCEL_CHECK(update.group->locate(rows.subspan(update.first, update.count), positions.data()) == update.count);
    const Vector own_values = slice(values[task % columns.size()], update.first, update.count, scratch);
    PatchedColumn& stored = update.group->columns[column];
    stored = stored.updated(positions, own_values, table.shape->schema[column].type.full_lane(), table.stamp, scratch);
    if (update.count > kBatchRows && write_if_short_of_memory(*stored.segment)) has_written = true;
  });
  table.has_unlisted_extents |= has_written;
  const bool changes_keys = std::ranges::find_first_of(columns, table.shape->sort_columns) != columns.end();
  for (const GroupUpdate& update : updates) {
    if (changes_keys) update.group->key_span = std::make_shared<KeySpanSlot>();
    table.groups.set(update.index, update.group);
  }
}

void TableEditor::rebuild_stale_indexes(double max_hints_per_row) {
  constexpr double kToleratedHints = 256;
  const double max_hints = static_cast<double>(state_.body->row_count) * max_hints_per_row + kToleratedHints;
  for (std::size_t index = 0; index < state_.body->indexes.size(); ++index) {
    if (static_cast<double>(state_.body->indexes[index].hint_count()) <= max_hints) continue;
    TableBody& table = body();
    table.indexes[index] = {};
    index_new_rows(state_, index, 0, table.indexes[index], scheduler_);
  }
}

void TableEditor::reshape(TableShape shape) {
  seal_tail();
  TableBody& table = body();
  const std::shared_ptr<const TableShape> old_shape =
      std::exchange(table.shape, std::make_shared<TableShape>(std::move(shape)));
  const std::vector<std::optional<std::size_t>> origins = match_columns(*old_shape, *table.shape);
  table.summaries = {};
  table.sketches = nullptr;

  Arena scratch(state_.memory());
  for (std::size_t index = 0; index < table.groups.size(); ++index) {
    auto group = std::make_shared<RowGroup>(*table.groups[index]);
    const std::vector<PatchedColumn> old_columns = std::exchange(group->columns, {});
    for (const std::optional<std::size_t> origin : origins) {
      const Type& type = table.shape->schema[group->columns.size()].type;
      group->columns.push_back(
          origin ? old_columns[*origin]
                 : PatchedColumn{encode_column(type, null_vector(type.full_lane()), group->row_count, scratch)});
    }
    table.groups.set(index, std::move(group));
  }

  const std::vector<KeyIndex> old_indexes = std::exchange(table.indexes, {});
  for (const IndexShape& wanted : table.shape->indexes) {
    const auto same = std::ranges::find_if(old_shape->indexes, [&](const IndexShape& known) {
      const auto was = [&](std::size_t column, std::size_t old_column) { return origins[column] == old_column; };
      return known.id == wanted.id && std::ranges::equal(wanted.columns, known.columns, was);
    });
    if (same != old_shape->indexes.end()) {
      table.indexes.push_back(old_indexes[static_cast<std::size_t>(same - old_shape->indexes.begin())]);
    } else {
      table.indexes.emplace_back();
      index_new_rows(state_, table.indexes.size() - 1, 0, table.indexes.back(), scheduler_);
    }
  }
}

}  // namespace tiercel
