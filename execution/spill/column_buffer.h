// Rows that one thread gathers as whole columns, each in a fixed layout, on their way to or from pages.
#pragma once

#include <span>

#include "expression/column_table.h"
#include "functions/aggregate/group_array.h"

namespace tiercel {

std::vector<ColumnLayout> layouts_of(const ColumnList& columns, const ColumnTable& table);
// The bytes that a row takes in such columns, apart from long strings.
std::size_t row_width(std::span<const ColumnLayout> layouts);

class ColumnBuffer {
 public:
  ColumnBuffer(std::span<const ColumnLayout> layouts, MemoryPool& memory);

  std::size_t row_count() const { return row_count_; }
  std::size_t text_bytes() const { return text_bytes_; }
  // They last until the next change.
  Batch rows() const;

  // Makes room, so that the columns need not grow.
  void reserve(std::size_t row_count);
  // Copies the batch, with any text that is not stable.
  void append(const Batch& batch, Arena& scratch);
  // Frees the memory too.
  void clear();
  // Frees all but the text. Only clear() may follow.
  void release_columns() { columns_.clear(); }

  // As append(), for a buffer that is emptied whenever this returns true. It then takes about `capacity_bytes`,
  // counting `extra_row_bytes` for each row. The capacity is read only while the buffer is empty.
  bool fill(const Batch& batch, std::size_t capacity_bytes, std::size_t extra_row_bytes, Arena& scratch);

 private:
  struct Column {
    GroupArray<std::byte> values;
    GroupArray<std::uint64_t> validity;  // Empty until a row is NULL.
  };

  void append_validity(Column& column, const Vector& added, std::size_t added_count) const;
  void keep_text(StringRef* texts, const Vector& added, std::size_t added_count);

  std::vector<ColumnLayout> layouts_;
  std::vector<Column> columns_;
  Arena text_;
  std::size_t row_count_ = 0;
  std::size_t text_bytes_ = 0;
  std::size_t capacity_bytes_ = 0;
  std::size_t capacity_rows_ = 0;
};

}  // namespace tiercel
