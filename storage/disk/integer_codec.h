// Arrays of integers on disk, in blocks that each take the smallest of three forms: offsets from a base, steps from one
// value to the next, or runs. docs/segment-format.md has the bytes.
#pragma once

#include "storage/disk/disk_writer.h"
#include "storage/record.h"
#include "types/vector.h"

namespace tiercel {

// `values` is flat, in a lane of up to 8 bytes.
void compress_integers(Vector values, std::size_t count, DiskWriter& writer);
// It may write up to the next multiple of 64 bytes.
void expand_integers(RecordReader& reader, Lane lane, std::size_t count, void* values);

// A signed number that must fit 64 bits.
std::int64_t read_int64(RecordReader& reader);

}  // namespace tiercel
