// A set of rows that says in constant time how many of them precede a row, and which one is the n-th. It holds the rows
// that start a partition, those that are not NULL, and the like.
#pragma once

#include "execution/query_context.h"
#include "types/mask_bits.h"

namespace tiercel {

// Rows [begin[i], end[i]) for each row i of a batch. No range ends before it begins.
struct Ranges {
  const RowIndex* begin = nullptr;
  const RowIndex* end = nullptr;
};

class MarkedRows {
 public:
  // Copies the bits. Null stands for all rows.
  MarkedRows(const std::uint64_t* bits, std::size_t row_count, MemoryPool& memory);

  RowIndex count() const { return count_; }
  const std::uint64_t* bits() const { return bits_.as<std::uint64_t>(); }
  bool contains(RowIndex row) const { return test_bit(bits_.as<std::uint64_t>(), row); }
  // `row` may be the row count.
  RowIndex count_before(RowIndex row) const {
    const std::uint64_t earlier = bits_.as<std::uint64_t>()[row / 64] & low_bits(row % 64);
    return counts_.as<RowIndex>()[row / 64] + static_cast<RowIndex>(std::popcount(earlier));
  }

  // What follows needs this.
  void list_rows(QueryContext& context);
  // From 0. Row count() is the row count.
  RowIndex row(RowIndex index) const { return rows_.as<RowIndex>()[index]; }

  // These take each marked row as the start of a run, so row 0 is marked. For each of some rows: the number of its run,
  // and that run's rows.
  const RowIndex* run_numbers(std::size_t first, std::size_t count, Arena& arena) const;
  Ranges runs(std::size_t first, std::size_t count, Arena& arena) const;

 private:
  std::size_t row_count_;
  RowIndex count_ = 0;
  Buffer bits_;
  Buffer counts_;  // Before each word.
  Buffer rows_;
};

}  // namespace tiercel
