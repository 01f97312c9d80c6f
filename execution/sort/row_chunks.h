#pragma once

#include <algorithm>

#include "execution/query_context.h"

namespace tiercel {

// Rows cut into tasks for the scheduler. Each chunk starts at a multiple of 64, and a small input is a single chunk.
class RowChunks {
 public:
  static constexpr std::size_t kChunkRows = 32 * 1024;

  explicit RowChunks(std::size_t row_count) : row_count_(row_count) {}

  std::size_t count() const { return (row_count_ + kChunkRows - 1) / kChunkRows; }

  struct Chunk {
    std::size_t index;
    std::size_t first_row;
    std::size_t row_count;
  };

  void for_each(QueryContext& context, FunctionRef<void(const Chunk&)> run) const {
    context.scheduler.parallel_for(count(), [&](std::size_t index, std::size_t /*worker*/) {
      context.check_interrupt();
      run({index, index * kChunkRows, std::min(kChunkRows, row_count_ - index * kChunkRows)});
    });
  }

 private:
  std::size_t row_count_;
};

}  // namespace tiercel
