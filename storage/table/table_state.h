// What a version of a table consists of, and how single rows are read from it. The methods mean what Table's do.
#pragma once

#include "storage/table/key_index.h"
#include "storage/table/row_group_list.h"
#include "storage/table/summary_cache.h"
#include "storage/table/tail.h"

namespace tiercel {

// Far more than can be reached, and small enough that sums of ids never overflow.
inline constexpr RowId kMaxRowId = RowId{1} << 60;

// All but the tail, so that versions which differ only in that share it.
struct TableBody {
  std::shared_ptr<const TableShape> shape;
  StorageContext context;
  RowGroupList groups;
  std::vector<KeyIndex> indexes;  // As in the shape.
  std::uint64_t row_count = 0;
  RowId end_row = 0;               // The id of the tail's first row.
  std::uint64_t stamp = 0;         // No column's is later.
  std::uint64_t removed_rows = 0;  // Since the table was created or loaded.
  // Some segments are in the file, where no checkpoint lists them yet. The log would hold their rows a second time.
  bool has_unlisted_extents = false;
  SummaryCache summaries;
  // For each column as of the last checkpoint, or null if the table was small.
  std::shared_ptr<const std::vector<ColumnSketch>> sketches;

  // Of the live rows, as weigh_rows() has it.
  std::size_t weight_of(const RowGroup& group) const;
  // Whether a row group of this weight is left alone, rather than joined with its neighbours.
  bool is_large(std::size_t weight) const { return weight >= context.row_group_rows / 2; }
  // The index of the first row group after the last large one.
  std::size_t first_open_group() const;
};

struct TableState {
  std::shared_ptr<const TableBody> body;
  Tail tail;

  const TableShape& shape() const { return *body->shape; }
  MemoryPool& memory() const { return *body->context.memory; }
  std::uint64_t row_count() const { return body->row_count + tail.size(); }
  RowId next_row_id() const { return body->end_row + static_cast<RowId>(tail.size()); }

  std::size_t list_rows(RowId first, RowId end, RowId* rows) const;
  bool has_row(RowId row) const;
  // Flat, in the type's full lane. There may be any number of rows.
  Vector fetch(std::size_t column, std::span<const RowId> rows, Arena& arena) const;
  // Calls `visit` with the ids in [first, end) that exist, up to kBatchRows at a time, and resets the arena after each.
  void for_each_batch(RowId first, RowId end, Arena& arena, FunctionRef<void(std::span<const RowId>)> visit) const;
};

}  // namespace tiercel
