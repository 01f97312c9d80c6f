// One version of a stored table. It never changes: a change makes a new version that shares what it did not touch, so
// readers never wait and threads need no locks. A change costs time in proportion to its own size.
//
// A table is row groups of immutable segments, with deletes as bitmaps and updates as patches beside them, followed by
// a short tail of plain rows. It enforces no constraint and evaluates no SQL.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/function_ref.h"
#include "storage/record.h"
#include "storage/row_id_set.h"
#include "storage/storage_context.h"
#include "types/table_source.h"
#include "types/vector_ops.h"

namespace tiercel {

class Scheduler;

class RowGroup;
using RowGroupPtr = std::shared_ptr<const RowGroup>;

// Compresses 1 to context.row_group_rows rows. columns[c] has column c in pieces, of any size, form and lane. If the
// context has a file, a large row group is written to it at once, so that a bulk load need not fit in memory.
RowGroupPtr encode_row_group(const Schema& schema, std::span<const std::vector<VectorPiece>> columns,
                             const StorageContext& context);

struct IndexShape {
  std::uint32_t id = 0;
  std::vector<std::size_t> columns;
  // Declared. Statistics trust it, so the caller checks it before a query sees the version.
  bool unique = false;
};

// What storage needs to know of a table's definition.
struct TableShape {
  Schema schema;
  std::vector<std::uint32_t> column_ids;  // They tell which columns of two shapes are the same.
  std::vector<IndexShape> indexes;
  std::vector<std::size_t> sort_columns;  // Those that SORTED BY uses, on which the row groups' KeySpans depend.
};

// How a version differs from an earlier one that it was made from.
struct TableChanges {
  RowId first_new_row = 0;  // The earlier version's next_row_id().
  // Both hold only ids below first_new_row. A row may be in both, and is then deleted.
  RowIdSet deleted;
  RowIdSet updated;
  std::vector<std::uint32_t> updated_column_ids;  // Some may have been dropped since.
};

class Table;
using TablePtr = std::shared_ptr<const Table>;

class Table {
 public:
  static TablePtr create(TableShape shape, const StorageContext& context);

  virtual ~Table() = default;

  virtual const TableShape& shape() const = 0;
  // Without deleted rows.
  virtual std::uint64_t row_count() const = 0;
  virtual RowId next_row_id() const = 0;
  // In row order, and without the tail, which begins at first_tail_row().
  virtual std::vector<RowGroupPtr> row_groups() const = 0;
  virtual RowId first_tail_row() const = 0;

  // The rows as a query sees them: the table's columns, and then BIGINT `rowid`. It keeps this version alive.
  virtual std::shared_ptr<const TableSource> source() const = 0;

  // Reading single rows.

  // Writes, in order, the ids of the rows in [first, end) that exist, and returns how many.
  virtual std::size_t list_rows(RowId first, RowId end, RowId* rows) const = 0;
  virtual bool has_row(RowId row) const = 0;
  // One column of up to kBatchRows rows that exist, in any order. The result depends only on the arena.
  virtual Vector fetch(std::size_t column, std::span<const RowId> rows, Arena& arena) const = 0;
  // Calls found(i, row) for each row whose key in the index equals that in row i of `keys`, which has the index's
  // columns and types. A key with a NULL equals none.
  virtual void look_up(std::uint32_t index_id, const Batch& keys, FunctionRef<void(std::size_t, RowId)> found,
                       Arena& arena) const = 0;

  // New versions. Vectors may have any form and lane, and are copied. Indexes follow every change. A scheduler, if
  // one is given, shares out the work of a large change.

  virtual TablePtr append(std::vector<RowGroupPtr> row_groups, Scheduler* scheduler = nullptr) const = 0;
  // For a few rows: one takes a fraction of a microsecond.
  virtual TablePtr append(const Batch& rows) const = 0;
  // The rows exist.
  virtual TablePtr remove(const RowIdSet& rows, Scheduler* scheduler = nullptr) const = 0;
  // The rows exist and strictly ascend; there may be any number. values[i] has the new values of columns[i].
  virtual TablePtr update(std::span<const RowId> rows, std::span<const std::size_t> columns,
                          std::span<const Vector> values, Scheduler* scheduler = nullptr) const = 0;
  // Columns and indexes are matched by id. A new column is all NULL, and a new index is built.
  virtual TablePtr reshape(TableShape shape, Scheduler* scheduler = nullptr) const = 0;

  // Commits. `changed` has this version's shape and differs by `changes` from one that this also descends from, and
  // the two have changed no row in common. Its new rows get the ids from next_row_id() on, with the same gaps.
  virtual TablePtr merge_changes(const Table& changed, const TableChanges& changes) const = 0;
  // About how many bytes write_changes() would write.
  virtual std::uint64_t changed_bytes(const TableChanges& changes) const = 0;
  virtual void write_changes(const TableChanges& changes, RecordWriter& writer) const = 0;
  // Redoes on the earlier version, reshaped if need be, what write_changes() wrote, and says what that was.
  virtual TablePtr read_changes(RecordReader& reader, TableChanges& changes) const = 0;

  // Checkpoints.

  // The same rows and ids, with the tail sealed, patches folded in, deleted rows dropped where they are many, and small
  // row groups joined; all of it written to the context's file, if there is one. It may return this version.
  virtual TablePtr checkpoint(Scheduler& scheduler) const = 0;
  // Of a version that checkpoint() returned.
  virtual void save(RecordWriter& writer) const = 0;
  static TablePtr load(RecordReader& reader, TableShape shape, const StorageContext& context);
};

}  // namespace tiercel
