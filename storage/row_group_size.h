// How large row groups may be under memory_limit, since each is encoded whole, and stays in memory until it is written.
#pragma once

#include "storage/row_group.h"

namespace tiercel {

// What `row_count` of its rows count for against ROW_GROUP_SIZE. That is their number, or more if they are so wide that
// a full group of them would take much of the memory.
std::size_t weigh_rows(const RowGroup& group, std::size_t row_count, const StorageContext& context);

// Whether new segments should go to the file now, rather than wait for a checkpoint.
bool is_short_of_memory(const MemoryPool& memory);

}  // namespace tiercel
