#include "storage/table/table_state.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "storage/row_group_size.h"
#include "storage/table/column_builder.h"

namespace tiercel {
namespace {

RowId* list_group_rows(const RowGroup& group, RowId first, RowId end, RowId* rows) {
  const std::uint64_t* visible = group.visible_rows();
  const std::size_t end_position = group.lower_bound(end);
  std::size_t position = group.lower_bound(first);
  if (visible == nullptr && !group.id_offsets) {
    std::iota(rows, rows + (end_position - position), group.id_at(position));
    return rows + (end_position - position);
  }
  for (; position < end_position; ++position) {
    if (visible == nullptr || test_bit(visible, position)) *rows++ = group.id_at(position);
  }
  return rows;
}

// Each of these puts the values of some leading rows into `values` from `first` on, and returns how many.
std::size_t fetch_from_tail(const TableState& table, std::size_t column, std::span<const RowId> rows,
                            ColumnBuilder& values, std::size_t first, Arena& arena) {
  std::size_t count = 1;
  while (count < rows.size() && rows[count] == rows[count - 1] + 1) ++count;
  TIERCEL_CHECK(rows[count - 1] < table.next_row_id());
  values.put(first, table.tail.read(column, static_cast<std::size_t>(rows[0] - table.body->end_row), count, arena),
             count);
  values.copy_text(first, count);
  return count;
}

std::size_t fetch_from_group(const TableBody& body, std::size_t column, std::span<const RowId> rows,
                             RowIndex* positions, ColumnBuilder& values, std::size_t first, Arena& arena) {
  const std::size_t index = body.groups.index_of(rows[0]);
  TIERCEL_CHECK(index < body.groups.size());
  const RowGroup& group = *body.groups[index];
  const std::size_t count = group.locate(rows.first(std::min(rows.size(), kBatchRows)), positions);
  TIERCEL_CHECK(count != 0);
  const PinnedColumn pinned(group.columns[column]);
  values.put(first, pinned.read(0, selection_of({positions, count}), values.layout(), arena), count);
  values.copy_text(first, count);
  return count;
}

}  // namespace

std::size_t TableBody::weight_of(const RowGroup& group) const { return weigh_rows(group, group.live_count(), context); }

std::size_t TableBody::first_open_group() const {
  std::size_t first = groups.size();
  while (first != 0 && !is_large(weigh_rows(*groups[first - 1], groups[first - 1]->row_count, context))) --first;
  return first;
}

std::size_t TableState::list_rows(RowId first, RowId end, RowId* rows) const {
  if (first >= end) return 0;
  RowId* next = rows;
  const RowGroupList& groups = body->groups;
  for (std::size_t i = groups.index_of(first); i < groups.size() && groups[i]->first_id < end; ++i) {
    next = list_group_rows(*groups[i], first, end, next);
  }
  for (RowId row = std::max(first, body->end_row); row < std::min(end, next_row_id()); ++row) *next++ = row;
  return static_cast<std::size_t>(next - rows);
}

bool TableState::has_row(RowId row) const {
  if (row >= body->end_row) return row < next_row_id();
  const std::size_t index = body->groups.index_of(row);
  return index < body->groups.size() && body->groups[index]->find(row).has_value();
}

Vector TableState::fetch(std::size_t column, std::span<const RowId> rows, Arena& arena) const {
  ColumnBuilder values({.lane = shape().schema[column].type.full_lane()}, rows.size(), arena);
  auto* positions = arena.allocate<RowIndex>(std::min(rows.size(), kBatchRows));
  for (std::size_t done = 0; done < rows.size();) {
    done += rows[done] >= body->end_row
                ? fetch_from_tail(*this, column, rows.subspan(done), values, done, arena)
                : fetch_from_group(*body, column, rows.subspan(done), positions, values, done, arena);
  }
  return values.vector();
}

void TableState::for_each_batch(RowId first, RowId end, Arena& arena,
                                FunctionRef<void(std::span<const RowId>)> visit) const {
  while (first < end) {
    if (first < body->end_row) {  // Leaps over ids that no row has.
      const std::size_t index = body->groups.index_of(first);
      const RowGroup* group = index < body->groups.size() ? body->groups[index].get() : nullptr;
      first = group != nullptr ? group->id_at(group->lower_bound(first)) : body->end_row;
      if (first >= end) return;
    }
    const RowId batch_end = std::min(end, first + static_cast<RowId>(kBatchRows));
    auto* rows = arena.allocate<RowId>(static_cast<std::size_t>(batch_end - first));
    if (const std::size_t count = list_rows(first, batch_end, rows); count != 0) visit({rows, count});
    arena.reset();
    first = batch_end;
  }
}

}  // namespace tiercel
