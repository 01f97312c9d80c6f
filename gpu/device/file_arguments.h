// The arguments of the kernels that check and expand bytes from files. Both sides share this header; the pointers are
// device addresses. Each kernel runs in blocks of one warp.
#pragma once

#include "gpu/device/segment_view.h"

namespace tiercel::gpu {

// At least 8 bytes before and after bytes from a file can be read.
struct FileBytes {
  const unsigned char* start;
  core::UInt64 size;
};

// XXH3's secret as words: all of it, and the two stretches that start within a word.
struct ChecksumKeys {
  core::UInt64 words[24];
  core::UInt64 last_stripe[8];
  core::UInt64 merge[8];
};

// What the values of a segment start with, after the validity.
enum class ValuesHead : core::UInt32 { kNothing, kSignedDivisor, kUnsignedDivisor, kPlainBytes };

// As the verdicts of several blocks are merged, the greater stands.
enum class Verdict : core::UInt32 { kSound, kOtherCodec, kUnsound };

struct PackedTile {
  TileBounds bounds;
  core::UInt64 offset;  // Of its integers, among the segment's bytes.
};

// The values of one segment, as docs/segment-format.md has them.
struct SegmentTask {
  FileBytes bytes;  // More than 240.
  core::UInt64 checksum;
  core::UInt32 row_count;
  core::UInt32 null_count;
  ValuesHead head;
  core::UInt32 width;  // Given for plain bytes, and otherwise found.
  PackedTile* tiles;

  // What index_segments finds.
  Verdict verdict;
  core::UInt32 has_frames;
  core::Int64 divisor;
  core::Int64 min;
  core::Int64 max;
  core::UInt64 validity_offset;
  core::UInt64 plain_offset;
};

// A block for each task.
struct IndexSegmentsArguments {
  SegmentTask* tasks;
  ChecksumKeys keys;
};

struct ExpansionTask {
  FileBytes bytes;
  const PackedTile* tiles;
  TileBounds* bounds;
  void* values;
  core::UInt32 row_count;
  core::UInt32 width;
  core::Int32 direction;  // 1 if the values are said to ascend, and -1 if to descend.
  core::UInt32 is_strict;
};

// A block for each tile of each task.
struct ExpandSegmentsArguments {
  const ExpansionTask* tasks;
  core::UInt32 tiles_per_task;
  Verdict* verdict;
};

// Some rows of an Arrow array, which are checked and made regular where they lie.
struct ArrayTask {
  Int128 min;  // For integers: the range of their type.
  Int128 max;
  const core::UInt32* validity;  // May be null.
  void* values;                  // Null for text.
  TileBounds* bounds;            // Null unless they are integers of up to 8 bytes.
  const void* offsets;           // As the file has them, from `first_offset`.
  core::UInt32* text_offsets;    // From 0.
  FileBytes text;
  core::Int64 first_offset;
  core::UInt32 row_count;
  core::UInt32 width;  // Of a value or an offset.
  core::UInt32 is_utf8;
};

// A block for each tile of each task.
struct CheckArraysArguments {
  const ArrayTask* tasks;
  core::UInt32 tiles_per_task;
  Verdict* verdict;
};

}  // namespace tiercel::gpu
