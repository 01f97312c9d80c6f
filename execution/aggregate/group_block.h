// Partial states that have left a worker's table: immutable columns in one page from the pool, with each integer
// column in the narrowest lane that holds it. Only the bytes of long strings lie elsewhere.
//
// A partitioned block has its rows in the order of the top bits of their hashes, so that any range of partitions is
// one slice of each column.
#pragma once

#include <vector>

#include "execution/aggregate/key_codec.h"

namespace tiercel {

inline constexpr unsigned kPartitionBits = 9;
inline constexpr std::size_t kPartitionCount = std::size_t{1} << kPartitionBits;

// What is known of the keys of some partial states. Each implies those before it.
enum class KeyOrder : std::uint8_t { kAny, kUnique, kAscending };

class GroupBlock;

struct BlockSlice {
  const GroupBlock* block;
  std::size_t first;
  std::size_t count;
};

class GroupBlock {
 public:
  // Both copy `groups`, which has at least one row, and may have more than kBatchRows.
  static GroupBlock in_order(const Batch& groups, KeyOrder order, Arena& scratch);
  static GroupBlock partitioned(const Batch& groups, const KeyCodec& codec, Arena& scratch);

  std::size_t row_count() const { return row_count_; }
  std::size_t size_bytes() const { return page_.size(); }
  KeyOrder order() const { return order_; }
  bool is_partitioned() const { return partition_starts_ != nullptr; }
  std::int64_t first_word_at(std::size_t row) const;

  BlockSlice all() const { return {this, 0, row_count_}; }
  BlockSlice partitions(std::size_t first, std::size_t end) const {
    return {this, partition_starts_[first], partition_starts_[end] - partition_starts_[first]};
  }
  // A view of a column, from some row on.
  Vector column(std::size_t index, std::size_t first_row) const;
  void read(std::size_t first_row, std::size_t count, Batch& groups) const;

 private:
  GroupBlock(const Batch& groups, const RowIndex* row_order, std::span<const RowIndex> partition_starts,
             Arena& scratch);

  Buffer page_;
  std::vector<Vector> columns_;
  const RowIndex* partition_starts_ = nullptr;
  std::size_t row_count_;
  KeyOrder order_ = KeyOrder::kAny;
};

// Puts the words of partial states in kInt64.
void widen_words(const KeyCodec& codec, Batch& groups, Arena& arena);

}  // namespace tiercel
