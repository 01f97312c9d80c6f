// A few values of one column in a log record.
#pragma once

#include "storage/record.h"
#include "types/vector.h"

namespace tiercel {

// The vector is flat, in the type's full lane.
void write_values(const Type& type, Vector values, std::size_t count, RecordWriter& writer);
// The same form. It depends only on the arena.
Vector read_values(const Type& type, std::size_t count, RecordReader& reader, Arena& arena);

}  // namespace tiercel
