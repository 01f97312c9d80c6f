// Makes a new version of a table from an old one, which outlives it. The methods mean what Table's do. If one throws,
// the editor is of no more use, and the old version is unharmed.
#pragma once

#include "storage/table/table_state.h"

namespace tiercel {

class TableEditor {
 public:
  // With `is_writer`, the process may write to the file, and new segments go there when memory is short.
  TableEditor(TableState state, bool is_writer, Scheduler* scheduler = nullptr)
      : state_(std::move(state)), is_writer_(is_writer), scheduler_(scheduler) {}

  const TableState& state() const { return state_; }
  TableState finish() { return std::move(state_); }

  void append(std::span<const Vector> columns, std::size_t row_count);
  // Rows with the given ids, which strictly ascend from next_row_id() or later. There are at most kBatchRows.
  void append(std::span<const RowId> ids, std::span<const Vector> columns);
  // Each row group's ids are moved by `shift`, or if there is none, to follow the rows before it.
  void append(std::span<const RowGroupPtr> row_groups, std::optional<RowId> shift);
  // Leaves the ids below this one unused.
  void skip_to(RowId next_row_id);

  void remove(const RowIdSet& rows);
  void update(std::span<const RowId> rows, std::span<const std::size_t> columns, std::span<const Vector> values);
  void reshape(TableShape shape);

  // Makes the tail a row group.
  void seal_tail();
  // Builds again each index that has more than this many hints for each row.
  void rebuild_stale_indexes(double max_hints_per_row);
  // The body, copied at the first call.
  TableBody& body();

 private:
  void push_group(RowGroup group);
  void join_open_groups();
  void replace_groups(std::size_t first, std::size_t end);
  RowGroupPtr without_rows(const RowGroup& group, const RowIdSet& rows) const;
  void update_groups(std::span<const RowId> rows, std::span<const std::size_t> columns, std::span<const Vector> values);
  // Returns whether it wrote.
  bool write_if_short_of_memory(const StoredSegment& segment) const;

  TableState state_;
  TableBody* own_body_ = nullptr;
  bool is_writer_;
  Scheduler* scheduler_;
};

}  // namespace tiercel
