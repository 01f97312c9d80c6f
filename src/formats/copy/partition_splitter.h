// Sorts rows into the partitions of COPY's PARTITION_BY, keeping their order within each.
#pragma once

#include "formats/copy/copy_target.h"

namespace tiercel {

struct PartitionRows {
  std::string folder;  // Such as "year=2024/month=6/".
  std::vector<RowIndex> rows;
};

// `columns` are those of the query, and hold `row_count` rows each.
std::vector<PartitionRows> split_into_partitions(const CopyTarget& target, std::span<const Vector> columns,
                                                 std::size_t row_count, MemoryPool& memory);

}  // namespace tiercel
