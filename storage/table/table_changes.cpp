#include "storage/table/table_changes.h"

#include <algorithm>
#include <numeric>

#include "storage/table/table_editor.h"
#include "storage/table/value_records.h"

namespace tiercel {
namespace {

// Changes of this size are not logged, so there is no need to know how much larger they are.
constexpr std::uint64_t kLargeChangeBytes = std::uint64_t{1} << 26;
constexpr std::uint64_t kMaxMeasuredBytes = std::uint64_t{1} << 22;
constexpr std::uint64_t kRowIdBytes = 2;

// The positions of those that the table still has.
std::vector<std::size_t> updated_columns(const TableShape& shape, const TableChanges& changes) {
  std::vector<std::size_t> columns;
  if (changes.updated.empty()) return columns;
  for (std::size_t column = 0; column < shape.column_ids.size(); ++column) {
    if (std::ranges::count(changes.updated_column_ids, shape.column_ids[column]) != 0) columns.push_back(column);
  }
  return columns;
}

std::vector<std::size_t> all_columns(const TableShape& shape) {
  std::vector<std::size_t> columns(shape.schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

// Calls `visit` with the updated rows that were not deleted, and resets the arena after each call.
void for_each_updated_run(const TableChanges& changes, std::size_t run_length, Arena& arena,
                          FunctionRef<void(std::span<const RowId>)> visit) {
  changes.updated.for_each_run(run_length, [&](std::span<const RowId> run) {
    auto* rows = arena.allocate<RowId>(run.size());
    RowId* end = std::ranges::remove_copy_if(run, rows, [&](RowId row) { return changes.deleted.contains(row); }).out;
    if (end != rows) visit({rows, end});
    arena.reset();
  });
}

std::vector<Vector> fetch_columns(const TableState& table, std::span<const std::size_t> columns,
                                  std::span<const RowId> rows, Arena& arena) {
  std::vector<Vector> values;
  values.reserve(columns.size());
  for (const std::size_t column : columns) values.push_back(table.fetch(column, rows, arena));
  return values;
}

// Large row groups are shared, and other rows are copied.
void merge_new_rows(TableEditor& editor, const TableState& changed, RowId first_row, Arena& arena) {
  const RowId shift = editor.state().next_row_id() - first_row;
  const std::vector<std::size_t> columns = all_columns(changed.shape());
  const auto copy_rows_below = [&](RowId end) {
    changed.for_each_batch(first_row, end, arena, [&](std::span<const RowId> rows) {
      auto* ids = arena.allocate<RowId>(rows.size());
      std::ranges::transform(rows, ids, [&](RowId row) { return row + shift; });
      editor.append({ids, rows.size()}, fetch_columns(changed, columns, rows, arena));
    });
  };
  const RowGroupList& groups = changed.body->groups;
  std::size_t first_shared = groups.index_of(first_row);
  while (first_shared < groups.size() &&
         (groups[first_shared]->first_id < first_row || groups[first_shared]->row_count < Tail::kMaxRows)) {
    ++first_shared;
  }
  if (first_shared < groups.size()) {
    copy_rows_below(groups[first_shared]->first_id);
    editor.append(groups.slice(first_shared, groups.size()), shift);
    first_row = changed.body->end_row;
  }
  copy_rows_below(changed.next_row_id());
  editor.skip_to(changed.next_row_id() + shift);
}

std::uint64_t usual_row_bytes(const TableShape& shape, std::span<const std::size_t> columns) {
  std::uint64_t bytes = 0;
  for (const std::size_t column : columns) {
    const Type& type = shape.schema[column].type;
    bytes += type.is_string() ? 1 : type.is_integral() ? 4 : lane_bytes(type.full_lane());
  }
  return bytes;
}

std::uint64_t text_bytes(const TableState& table, std::span<const std::size_t> columns, std::span<const RowId> rows,
                         Arena& arena) {
  std::uint64_t bytes = 0;
  for (const std::size_t column : columns) {
    if (!table.shape().schema[column].type.is_string()) continue;
    const Vector values = table.fetch(column, rows, arena);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (values.is_valid(row)) bytes += values.values<StringRef>()[row].size();
    }
  }
  return bytes;
}

// Writes a list of rows in batches, each with the values of some columns. A batch of none ends the list.
class BatchWriter {
 public:
  BatchWriter(const TableState& table, std::span<const std::size_t> columns, RowId first_row, RecordWriter& writer)
      : table_(table), columns_(columns), next_row_(first_row), writer_(writer) {}

  void write(std::span<const RowId> rows, Arena& arena) {
    writer_.write_unsigned(rows.size());
    for (const RowId row : rows)
      writer_.write_unsigned(static_cast<std::uint64_t>(row - std::exchange(next_row_, row + 1)));
    for (const std::size_t column : columns_) {
      write_values(table_.shape().schema[column].type, table_.fetch(column, rows, arena), rows.size(), writer_);
    }
  }
  void finish() { writer_.write_unsigned(0); }

 private:
  const TableState& table_;
  std::span<const std::size_t> columns_;
  RowId next_row_;
  RecordWriter& writer_;
};

// What a BatchWriter wrote, of rows in [next_row, end_row).
void read_batches(RecordReader& reader, const TableShape& shape, std::span<const std::size_t> columns, RowId next_row,
                  RowId end_row, Arena& arena,
                  FunctionRef<void(std::span<const RowId>, std::span<const Vector>)> visit) {
  while (const std::size_t count = reader.read_unsigned(kBatchRows)) {
    arena.reset();
    const std::span rows(arena.allocate<RowId>(count), count);
    for (RowId& row : rows) {
      row = next_row + static_cast<RowId>(reader.read_unsigned(kMaxRowId));
      reader.expect(row < end_row, "a row id is out of range");
      next_row = row + 1;
    }
    std::vector<Vector> values;
    values.reserve(columns.size());
    for (const std::size_t column : columns)
      values.push_back(read_values(shape.schema[column].type, count, reader, arena));
    visit(rows, values);
  }
}

void expect_rows(const TableState& table, std::span<const RowId> rows, const RecordReader& reader) {
  reader.expect(std::ranges::all_of(rows, [&](RowId row) { return table.has_row(row); }),
                "it changes a row that does not exist");
}

std::vector<std::size_t> read_updated_columns(RecordReader& reader, const TableShape& shape, TableChanges& changes) {
  std::vector<std::size_t> columns(reader.read_unsigned(shape.schema.size()));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i] = reader.read_unsigned(shape.schema.size() - 1);
    reader.expect(i == 0 || columns[i - 1] < columns[i], "its columns are out of order");
    changes.updated_column_ids.push_back(shape.column_ids[columns[i]]);
  }
  return columns;
}

}  // namespace

TableState merge_table_changes(const TableState& table, const TableState& changed, const TableChanges& changes) {
  TableEditor editor(table, /*is_writer=*/true);
  Arena arena(table.memory());
  if (!changes.deleted.empty()) editor.remove(changes.deleted);
  const std::vector<std::size_t> columns = updated_columns(table.shape(), changes);
  for_each_updated_run(changes, table.body->context.row_group_rows, arena, [&](std::span<const RowId> rows) {
    editor.update(rows, columns, fetch_columns(changed, columns, rows, arena));
  });
  merge_new_rows(editor, changed, changes.first_new_row, arena);
  return editor.finish();
}

std::uint64_t measure_table_changes(const TableState& table, const TableChanges& changes) {
  if (table.body->has_unlisted_extents) return kLargeChangeBytes;
  const TableShape& shape = table.shape();
  const std::vector<std::size_t> updated = updated_columns(shape, changes);
  const std::vector<std::size_t> all = all_columns(shape);
  const auto new_rows =
      std::min(static_cast<std::uint64_t>(table.next_row_id() - changes.first_new_row), table.row_count());
  std::uint64_t bytes = changes.deleted.size() * kRowIdBytes +
                        changes.updated.size() * (kRowIdBytes + usual_row_bytes(shape, updated)) +
                        new_rows * (1 + usual_row_bytes(shape, all));
  if (std::ranges::none_of(shape.schema, [](const Field& field) { return field.type.is_string(); })) return bytes;

  Arena arena(table.memory());
  const auto add_text = [&](std::span<const std::size_t> columns, std::span<const RowId> rows) {
    if (bytes <= kMaxMeasuredBytes) bytes += text_bytes(table, columns, rows, arena);
  };
  if (bytes > kMaxMeasuredBytes) return bytes;
  for_each_updated_run(changes, kBatchRows, arena, [&](std::span<const RowId> rows) { add_text(updated, rows); });
  table.for_each_batch(changes.first_new_row, table.next_row_id(), arena,
                       [&](std::span<const RowId> rows) { add_text(all, rows); });
  return bytes;
}

void write_table_changes(const TableState& table, const TableChanges& changes, RecordWriter& writer) {
  Arena arena(table.memory());
  writer.write_unsigned(static_cast<std::uint64_t>(changes.first_new_row));
  writer.write_unsigned(static_cast<std::uint64_t>(table.next_row_id() - changes.first_new_row));

  BatchWriter deleted(table, {}, 0, writer);
  changes.deleted.for_each_run(kBatchRows, [&](std::span<const RowId> rows) { deleted.write(rows, arena); });
  deleted.finish();

  const std::vector<std::size_t> columns = updated_columns(table.shape(), changes);
  writer.write_unsigned(columns.size());
  for (const std::size_t column : columns) writer.write_unsigned(column);
  BatchWriter updated(table, columns, 0, writer);
  for_each_updated_run(changes, kBatchRows, arena, [&](std::span<const RowId> rows) { updated.write(rows, arena); });
  updated.finish();

  const std::vector<std::size_t> all = all_columns(table.shape());
  BatchWriter added(table, all, changes.first_new_row, writer);
  table.for_each_batch(changes.first_new_row, table.next_row_id(), arena,
                       [&](std::span<const RowId> rows) { added.write(rows, arena); });
  added.finish();
}

TableState read_table_changes(const TableState& table, RecordReader& reader, TableChanges& changes) {
  const RowId first_row = table.next_row_id();
  reader.expect(reader.read_unsigned() == static_cast<std::uint64_t>(first_row), "its rows do not follow the table's");
  const RowId end_row =
      first_row + static_cast<RowId>(reader.read_unsigned(static_cast<std::uint64_t>(kMaxRowId - first_row)));
  changes = {.first_new_row = first_row};
  const TableShape& shape = table.shape();
  TableEditor editor(table, /*is_writer=*/false);
  Arena arena(table.memory());

  read_batches(reader, shape, {}, 0, first_row, arena, [&](std::span<const RowId> rows, std::span<const Vector>) {
    expect_rows(table, rows, reader);
    changes.deleted.insert(rows);
  });
  if (!changes.deleted.empty()) editor.remove(changes.deleted);

  const std::vector<std::size_t> columns = read_updated_columns(reader, shape, changes);
  read_batches(reader, shape, columns, 0, first_row, arena,
               [&](std::span<const RowId> rows, std::span<const Vector> values) {
                 expect_rows(editor.state(), rows, reader);
                 changes.updated.insert(rows);
                 editor.update(rows, columns, values);
               });

  read_batches(reader, shape, all_columns(shape), first_row, end_row, arena,
               [&](std::span<const RowId> rows, std::span<const Vector> values) {
                 reader.expect(rows.back() - rows.front() < kMaxIdSpan, "its new rows are too far apart");
                 editor.append(rows, values);
               });
  editor.skip_to(end_row);
  return editor.finish();
}

}  // namespace tiercel
