// A column in an arena that is put together from pieces, in any order. Long strings keep pointing at the pieces' bytes.
#pragma once

#include "storage/stored_segment.h"
#include "types/vector_ops.h"

namespace tiercel {

class ColumnBuilder {
 public:
  // Every row must be given a value before the column is used.
  ColumnBuilder(const ColumnLayout& layout, std::size_t row_count, Arena& arena)
      : layout_(layout),
        row_count_(row_count),
        arena_(arena),
        data_(arena.allocate<std::byte>(row_count * lane_bytes(layout.lane))) {}

  void put(std::size_t first_row, Vector values, std::size_t count);
  // Value i goes to rows[i].
  void scatter(std::span<const RowIndex> rows, Vector values);
  // Makes these rows depend only on the arena.
  void copy_text(std::size_t first_row, std::size_t count);

  const ColumnLayout& layout() const { return layout_; }
  Vector vector() const { return vector_in_layout(data_, validity_, layout_); }
  // The layout has no dictionary.
  StoredSegmentPtr encode() const;

 private:
  // Returns false if validity can be ignored, because neither the column nor these values have a NULL.
  bool prepare_validity(const Vector& values);

  ColumnLayout layout_;
  std::size_t row_count_;
  Arena& arena_;
  std::byte* data_;
  std::uint64_t* validity_ = nullptr;
};

// At least one position, in strictly ascending order.
inline RowSelection selection_of(std::span<const RowIndex> positions) {
  return {positions.size(), positions.front(), positions.back() - positions.front() + std::size_t{1}, positions.data()};
}

}  // namespace tiercel
