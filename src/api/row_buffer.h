// Gathers rows that arrive a value at a time into flat columns. One thread uses it at a time.
#pragma once

#include "types/table_source.h"

namespace tiercel {

class RowBuffer {
 public:
  RowBuffer(Schema schema, MemoryPool& memory) : schema_(std::move(schema)), arena_(memory) {}

  std::size_t row_count() const { return row_count_; }
  std::size_t size_bytes() const { return arena_.reserved_bytes(); }

  // These set a column of the row after the last, which counts only once it is ended. Values have the column's type.
  void put_integral(std::size_t column, Int128 value) {
    const Slot slot = place(column, true);
    dispatch_integer_lane(slot.lane, [&]<typename T>(T) { *static_cast<T*>(slot.value) = static_cast<T>(value); });
  }
  void put_double(std::size_t column, double value) { *static_cast<double*>(place(column, true).value) = value; }
  void put_string(std::size_t column, std::string_view bytes) {
    *static_cast<StringRef*>(place(column, true).value) = copy_string(bytes, arena_);
  }
  // The first row of the vector.
  void put(std::size_t column, Vector value, Arena& scratch);
  void end_row() { ++row_count_; }

  // The ended rows. It must not outlast the next change.
  std::shared_ptr<const TableSource> source() const;
  void clear();

 private:
  // kBatchRows rows of one column.
  struct Block {
    std::byte* values;
    std::uint64_t* validity;
    Lane lane;
  };
  struct Slot {
    void* value;
    Lane lane;
  };

  Slot place(std::size_t column, bool is_valid) {
    const std::size_t index = row_count_ / kBatchRows * schema_.size() + column;
    while (index >= blocks_.size()) add_block();
    const Block& block = blocks_[index];
    const std::size_t row = row_count_ % kBatchRows;
    is_valid ? set_bit(block.validity, row) : clear_bit(block.validity, row);
    return {block.values + row * lane_bytes(block.lane), block.lane};
  }
  void add_block();

  Schema schema_;
  Arena arena_;
  std::vector<Block> blocks_;  // Those of the first rows for each column, then those of the next.
  std::size_t row_count_ = 0;
};

}  // namespace tiercel
