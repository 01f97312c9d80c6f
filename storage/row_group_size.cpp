#include "storage/row_group_size.h"

#include <algorithm>

namespace tiercel {

std::size_t weigh_rows(const RowGroup& group, std::size_t row_count, const StorageContext& context) {
  constexpr std::size_t kFullGroupsInMemory = 16;
  constexpr std::size_t kLeastFullBytes = std::size_t{1} << 20;
  const std::size_t full_bytes = std::max(kLeastFullBytes, context.memory->limit_bytes() / kFullGroupsInMemory);
  std::size_t size_bytes = 0;
  for (const PatchedColumn& column : group.columns) size_bytes += column.segment->size_bytes();
  return std::max(row_count, size_bytes * row_count / group.row_count * context.row_group_rows / full_bytes);
}

bool is_short_of_memory(const MemoryPool& memory) { return memory.available_bytes() <= memory.limit_bytes() / 2; }

}  // namespace tiercel
