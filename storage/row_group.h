// Some consecutive rows of a table: a segment for each column, and beside the segments what has changed since they were
// encoded. A row's *position* is its place in the segments, and its id is what the table's users know it by.
//
// One that is shared never changes. In a table, at least one of its rows is not deleted.
#pragma once

#include <optional>

#include "storage/key_span.h"
#include "storage/table.h"
#include "storage/table/patched_column.h"
#include "storage/table/row_lists.h"

namespace tiercel {

class RowGroup {
 public:
  std::size_t row_count = 0;  // With deleted rows.
  RowId first_id = 0;
  std::shared_ptr<const IdOffsets> id_offsets;  // Null if the ids are consecutive.
  std::shared_ptr<const Deletions> deletions;   // Null if there are none.
  std::vector<PatchedColumn> columns;
  std::shared_ptr<KeySpanSlot> key_span = std::make_shared<KeySpanSlot>();

  RowId end_id() const { return first_id + static_cast<RowId>(id_offsets ? id_offsets->span() : row_count); }
  std::size_t live_count() const { return row_count - (deletions ? deletions->count() : 0); }
  const std::uint64_t* visible_rows() const { return deletions ? deletions->visible_rows() : nullptr; }
  // The latest of its columns' stamps.
  std::uint64_t stamp() const;

  RowId id_at(std::size_t position) const {
    return first_id + static_cast<RowId>(id_offsets ? id_offsets->offsets()[position] : position);
  }
  // The first position whose id is not below `row`, or row_count.
  std::size_t lower_bound(RowId row) const;
  // None if the row is deleted, or not here.
  std::optional<RowIndex> find(RowId row) const;
  // Writes the positions of the leading ids that are here and strictly ascend, and returns how many those are.
  std::size_t locate(std::span<const RowId> rows, RowIndex* positions) const;
  // The selection counts from `first_position`.
  Vector read_ids(std::size_t first_position, const RowSelection& selection, Arena& arena) const;

  // Gives it these ids, which strictly ascend and span at most kMaxIdSpan.
  void set_ids(std::span<const RowId> ids, MemoryPool& memory);

  bool is_written() const;
  // All but its patches.
  void write_to(const StorageContext& context) const;
};

// One row group with the live rows of several that follow each other, without patches.
RowGroupPtr join_row_groups(const Schema& schema, std::span<const RowGroupPtr> row_groups, MemoryPool& memory);

}  // namespace tiercel
