// A segment's values on disk. Nothing of the layout in memory goes there, so that layout is free to change.
//
// Expanding checks whatever a reader of the segment trusts to stay within bounds: sizes, offsets, codes, the ranges of
// integers, and order.
#pragma once

#include "storage/disk/disk_writer.h"
#include "storage/segment_digest.h"

namespace tiercel {

// The dictionary is kept apart, so that it can be read alone. Nothing is written there if the segment has none.
void compress_segment(const Segment& segment, DiskWriter& dictionary, DiskWriter& values);
SegmentPtr expand_segment(const SegmentDigest& digest, const DistinctSketch& sketch, RecordReader& dictionary,
                          RecordReader& values, MemoryPool& memory);

void compress_sketch(const DistinctSketch& sketch, DiskWriter& writer);
DistinctSketch expand_sketch(RecordReader& reader);

}  // namespace tiercel
