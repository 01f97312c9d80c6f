// The last rows of a table, as plain values with a small hash table for each index. None of them is deleted.
//
// A tail is the first rows of a store that versions share. Rows in a store never change. The first to append to the
// longest tail claims the space after it and writes in place; any other copies its rows to a store of its own.
#pragma once

#include "storage/stored_segment.h"
#include "storage/table.h"

namespace tiercel {

class Tail {
 public:
  static constexpr std::size_t kMaxRows = kBatchRows;

  std::size_t size() const { return size_; }

  // Adds rows [first, first + count) of the columns, up to kMaxRows in all. If the table is large already, the store is
  // made at its full size.
  void append(std::span<const Vector> columns, std::size_t first, std::size_t count, const TableShape& shape,
              bool is_large_table, MemoryPool& memory);

  // In the type's full lane. Long strings last as long as the tail.
  Vector read(std::size_t column, std::size_t first, std::size_t count, Arena& arena) const;
  // All of a column, encoded. The store keeps the latest.
  StoredSegmentPtr segment(std::size_t column) const;
  // Adds `first_id` + position for each row whose key in the shape's `index`-th index has this hash.
  void find(std::size_t index, std::uint64_t hash, RowId first_id, std::vector<RowId>& rows) const;

 private:
  class Store;

  std::shared_ptr<Store> store_;
  std::size_t size_ = 0;
};

}  // namespace tiercel
