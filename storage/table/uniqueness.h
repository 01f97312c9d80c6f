#pragma once

#include "storage/stored_segment.h"

namespace tiercel {

// Reads a column without NULLs, and returns true only if no value occurs twice. It may fail to see that none does.
bool prove_unique(std::span<const StoredSegmentPtr> segments, const ColumnLayout& layout, MemoryPool& memory);

}  // namespace tiercel
