// Turns the values of segments as a file has them (docs/segment-format.md) into what segment.h reads. They check all
// that the CPU's reader does, and only say whether something is amiss: the CPU then reads the segment, and says what.
#pragma once

#include "gpu/device/file_bytes.h"

namespace tiercel::gpu {

inline constexpr UInt32 kBitRowBytes = 64;
inline constexpr UInt64 kStepsForm = 1;
inline constexpr UInt64 kRunsForm = 2;

TIERCEL_INLINE UInt32 rows_from(UInt32 first, UInt32 row_count) {
  return row_count - first < kTileRows ? row_count - first : kTileRows;
}

// A block of integers in the form of offsets or of steps.
struct BitBlock {
  TIERCEL_INLINE BitBlock(ByteCursor& cursor, UInt64 form, UInt32 bytes_each, UInt32 number_count)
      : width(bytes_each), count(number_count), has_steps(form == kStepsForm) {
    base = static_cast<UInt64>(cursor.read_signed());
    bit_count = static_cast<UInt32>(cursor.read_unsigned(8 * width));
    const UInt32 value_rows = (count * width + kBitRowBytes - 1) / kBitRowBytes;
    offset = cursor.skip((value_rows * bit_count + 8 * width - 1) / (8 * width) * kBitRowBytes);
    start = has_steps ? static_cast<UInt64>(cursor.read_signed()) : 0;
  }

  TIERCEL_INLINE UInt64 number(const UInt8* bytes, UInt32 index) const {
    if (bit_count == 0) return base;
    const UInt32 width_shift = trailing_zeros(width);
    const UInt32 lane_bits = 8 * width;
    const UInt32 position = (index << width_shift) / kBitRowBytes * bit_count;
    const UInt32 shift = position & (lane_bits - 1);
    const UInt8* lane = bytes + offset + (position / 8 >> width_shift) * kBitRowBytes + index * width % kBitRowBytes;
    UInt64 bits = low_bits(load_unaligned(lane), lane_bits) >> shift;
    if (shift + bit_count > lane_bits) bits |= load_unaligned(lane + kBitRowBytes) << (lane_bits - shift);
    return base + low_bits(bits, bit_count);
  }

  // Every lane must call. For steps, each takes a stretch, and first learns the sum of those before it.
  TIERCEL_INLINE void expand(const UInt8* bytes, void* values) const {
    if (!has_steps) {
      for (UInt32 i = lane_index(); i < count; i += kWarpLanes) store_integer(values, width, i, number(bytes, i));
      return;
    }
    const UInt32 stretch = (count + kWarpLanes - 1) / kWarpLanes;
    const UInt32 first = lane_index() * stretch;
    const UInt32 end = first + stretch < count ? first + stretch : count;
    UInt64 own = 0;
    for (UInt32 i = first; i < end; ++i) own += number(bytes, i);
    UInt64 sum = start + warp_running_sum(own) - own;
    for (UInt32 i = first; i < end; ++i) store_integer(values, width, i, sum += number(bytes, i));
  }

  UInt32 width;
  UInt32 count;
  bool has_steps;
  UInt32 bit_count;
  UInt64 base;
  UInt64 offset;
  UInt64 start;
};

// In the form of runs, and after their count: their values or their ends.
TIERCEL_INLINE BitBlock read_run_part(ByteCursor& cursor, UInt32 width, UInt32 run_count) {
  return BitBlock(cursor, cursor.read_unsigned(kStepsForm), width, run_count);
}

TIERCEL_INLINE void skip_integers(ByteCursor& cursor, UInt32 width, UInt32 count) {
  const UInt64 form = cursor.read_unsigned(kRunsForm);
  if (form != kRunsForm) return static_cast<void>(BitBlock(cursor, form, width, count));
  const auto run_count = static_cast<UInt32>(cursor.read_unsigned(count));
  cursor.expect(run_count != 0);
  read_run_part(cursor, width, run_count);
  read_run_part(cursor, sizeof(Int16), run_count);
}

TIERCEL_INLINE void index_tiles(ByteCursor& cursor, SegmentTask& task) {
  const UInt32 tile_count = (task.row_count + kTileRows - 1) / kTileRows;
  Extremes extremes;
  for (UInt32 tile = 0; tile < tile_count; ++tile) {
    TileBounds& bounds = task.tiles[tile].bounds;
    extremes.add(bounds.min = cursor.read_signed());
    extremes.add(bounds.max = cursor.read_signed());
    bounds.frame = cursor.read_signed();
    task.has_frames |= bounds.frame != 0;
  }
  task.min = extremes.min;
  task.max = extremes.max;
  for (UInt32 tile = 0; tile < tile_count; ++tile) {
    task.tiles[tile].offset = cursor.offset();
    skip_integers(cursor, task.width, rows_from(tile * kTileRows, task.row_count));
  }
}

// Finds where everything lies. Returns false at a codec that only the CPU expands.
TIERCEL_INLINE bool index_values(ByteCursor& cursor, SegmentTask& task) {
  if (task.null_count != 0) {
    if (cursor.read_unsigned() != 0) return false;
    task.validity_offset = cursor.skip((task.row_count + 63) / 64 * sizeof(UInt64));
  }
  if (task.head == ValuesHead::kPlainBytes) {
    if (cursor.read_unsigned() != 0) return false;
    task.plain_offset = cursor.skip(UInt64{task.row_count} * task.width);
    return true;
  }
  task.divisor = 1;
  if (task.head == ValuesHead::kSignedDivisor) task.divisor = cursor.read_signed();
  if (task.head == ValuesHead::kUnsignedDivisor) task.divisor = static_cast<Int64>(cursor.read_unsigned());
  task.width = static_cast<UInt32>(cursor.read_unsigned(sizeof(Int64)));
  if (task.width == 0) return false;
  if (cursor.expect(count_bits(task.width) == 1)) index_tiles(cursor, task);
  return true;
}

TIERCEL_INLINE UInt32 count_valid_rows(const UInt8* validity, UInt32 row_count) {
  UInt32 count = 0;
  for (UInt32 first = 64 * lane_index(); first < row_count; first += 64 * kWarpLanes) {
    count +=
        count_bits(low_bits(load_unaligned(validity + first / 8), row_count - first < 64 ? row_count - first : 64));
  }
  return warp_sum(count);
}

TIERCEL_KERNEL(index_segments, kWarpLanes, IndexSegmentsArguments) {
  SegmentTask& task = arguments.tasks[block_index()];
  const bool is_intact = checksum_of(task.bytes, arguments.keys) == task.checksum;
  if (lane_index() == 0) {
    ByteCursor cursor(task.bytes, 0);
    const bool is_known = !is_intact || index_values(cursor, task);
    const bool is_sound = is_intact && cursor.expect(cursor.offset() == task.bytes.size);
    task.verdict = !is_known ? Verdict::kOtherCodec : is_sound ? Verdict::kSound : Verdict::kUnsound;
  }
  sync_warp();
  const bool counts_nulls = task.verdict == Verdict::kSound && task.null_count != 0;
  sync_warp();
  if (!counts_nulls) return;
  const UInt32 valid_count = count_valid_rows(task.bytes.start + task.validity_offset, task.row_count);
  report(&task.verdict, valid_count + task.null_count == task.row_count);
}

// Returns whether, as far as this lane saw, the runs follow one another to the end.
TIERCEL_INLINE bool expand_runs(ByteCursor& cursor, const ExpansionTask& task, UInt32 count, void* values) {
  TIERCEL_SHARED Int64 run_values[kTileRows];
  TIERCEL_SHARED Int16 run_ends[kTileRows];
  const auto run_count = static_cast<UInt32>(cursor.read_unsigned(count));
  read_run_part(cursor, task.width, run_count).expand(task.bytes.start, run_values);
  read_run_part(cursor, sizeof(Int16), run_count).expand(task.bytes.start, run_ends);
  sync_warp();
  bool is_sound = run_ends[run_count - 1] == static_cast<Int32>(count);
  for (UInt32 run = lane_index(); run < run_count; run += kWarpLanes) {
    is_sound &= run_ends[run] > (run == 0 ? 0 : run_ends[run - 1]);
  }
  UInt32 run = 0;
  for (UInt32 row = lane_index(); row < count; row += kWarpLanes) {
    while (run + 1 < run_count && run_ends[run] <= static_cast<Int32>(row)) ++run;
    store_integer(values, task.width, row, static_cast<UInt64>(load_integer(run_values, task.width, run)));
  }
  return is_sound;
}

TIERCEL_INLINE bool is_in_order(const ExpansionTask& task, Int64 first, Int64 second) {
  if (task.direction == 0) return true;
  return first == second ? task.is_strict == 0 : (first < second) == (task.direction > 0);
}

TIERCEL_INLINE bool has_stated_values(const ExpansionTask& task, UInt32 tile, UInt32 count, const void* values) {
  bool is_sound = true;
  Extremes own;
  for (UInt32 row = lane_index(); row < count; row += kWarpLanes) {
    const Int64 value = load_integer(values, task.width, row);
    own.add(value);
    if (row != 0) is_sound &= is_in_order(task, load_integer(values, task.width, row - 1), value);
  }
  const Extremes found = own.over_warp();
  const TileBounds& bounds = task.tiles[tile].bounds;
  is_sound &= Int128{found.min} + bounds.frame == bounds.min && Int128{found.max} + bounds.frame == bounds.max;
  if (tile == 0) return is_sound;
  const TileBounds& before = task.tiles[tile - 1].bounds;
  return is_sound &&
         (task.direction > 0 ? is_in_order(task, before.max, bounds.min) : is_in_order(task, before.min, bounds.max));
}

// index_segments has found every size sound.
TIERCEL_KERNEL(expand_segments, kWarpLanes, ExpandSegmentsArguments) {
  const ExpansionTask& task = arguments.tasks[block_index() / arguments.tiles_per_task];
  const UInt32 tile = block_index() % arguments.tiles_per_task;
  if (tile * kTileRows >= task.row_count) return;
  const UInt32 count = rows_from(tile * kTileRows, task.row_count);
  void* values = static_cast<UInt8*>(task.values) + UInt64{tile} * kTileRows * task.width;
  if (lane_index() == 0) task.bounds[tile] = task.tiles[tile].bounds;

  ByteCursor cursor(task.bytes, task.tiles[tile].offset);
  const UInt64 form = cursor.read_unsigned();
  bool is_sound = true;
  if (form == kRunsForm) {
    is_sound = expand_runs(cursor, task, count, values);
  } else {
    BitBlock(cursor, form, task.width, count).expand(task.bytes.start, values);
  }
  sync_warp();
  is_sound &= has_stated_values(task, tile, count, values);
  report(arguments.verdict, is_sound);
}

}  // namespace tiercel::gpu
