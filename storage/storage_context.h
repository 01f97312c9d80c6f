#pragma once

#include <cstddef>

#include "common/memory_pool.h"

namespace tiercel {

class BufferPool;
class ExtentStore;

// The default, and the most that ROW_GROUP_SIZE may be.
inline constexpr std::size_t kRowGroupRows = 122'880;
inline constexpr std::size_t kMaxRowGroupRows = std::size_t{1} << 20;

// Where the tables of one attached database live. All that it points to outlives them.
struct StorageContext {
  MemoryPool* memory = nullptr;
  BufferPool* buffers = nullptr;               // Null if `file` is.
  ExtentStore* file = nullptr;                 // Null for a database in memory.
  std::size_t row_group_rows = kRowGroupRows;  // A multiple of 2,048.
  bool is_remote = false;                      // Each read of `file` costs a round trip.
};

}  // namespace tiercel
