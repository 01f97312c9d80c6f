#pragma once

#include "storage/row_group.h"

namespace tiercel {

// Reads a column without NULLs, and returns true only if no value occurs twice. It may fail to see that none does.
bool prove_unique(std::span<const RowGroupPtr> row_groups, std::size_t column, const ColumnLayout& layout,
                  MemoryPool& memory);

}  // namespace tiercel
