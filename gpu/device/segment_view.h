// How the column cache describes stored rows to kernels. Host and device share this header; the pointers are device
// addresses. segment.h reads through them.
#pragma once

#include "types/core/portable.h"

namespace tiercel::gpu {

// The rows that a block works on at once. They are one block of a segment, with one frame and its own bounds.
inline constexpr core::UInt32 kTileRows = 2048;

struct alignas(16) RowGroupView {
  const core::UInt32* visible;  // A bit for each row, clear if it is deleted. Never null.
  core::UInt32 row_count;       // With the deleted rows.
  core::UInt32 number;          // Its place in the table, as the scan's row_group_of() counts.
};

// What occurs among a column's segments, as bits. A kernel that was built for a shape reads any subset of it.
using ColumnShape = core::UInt32;

// Packed integers, dictionary codes or scaled floats of that many bytes.
inline constexpr ColumnShape kPacked1 = 1;
inline constexpr ColumnShape kPacked2 = 2;
inline constexpr ColumnShape kPacked4 = 4;
inline constexpr ColumnShape kPacked8 = 8;
inline constexpr ColumnShape kPackedWidths = 15;
inline constexpr ColumnShape kHasFrames = 1 << 4;
inline constexpr ColumnShape kHasFactors = 1 << 5;
inline constexpr ColumnShape kHasPlain = 1 << 6;  // Values or text, as they are.
inline constexpr ColumnShape kHasNulls = 1 << 7;
inline constexpr ColumnShape kHasCodeMaps = 1 << 8;
inline constexpr ColumnShape kHasWideOffsets = 1 << 9;
inline constexpr ColumnShape kAnyShape = (1 << 10) - 1;

struct TileBounds {
  core::Int64 min;
  core::Int64 max;
  core::Int64 frame;
};

// What a segment lacks points at constants (zeros, ones or the identity), so that reading takes no branch.
struct alignas(16) SegmentView {
  const void* values;
  const TileBounds* tiles;  // Of the packed numbers, before the factor.
  const core::UInt32* validity;
  const core::Int32* code_map;  // From this segment's codes to those of the table's dictionary.
  const char* text;
  const void* text_offsets;
  core::Int64 factor;        // Multiplies integers, and divides scaled floats.
  core::UInt32 width_shift;  // A packed number has 1 << width_shift bytes.
  ColumnShape shape;
};

}  // namespace tiercel::gpu
