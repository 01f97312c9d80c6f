// Checks the buffers of Arrow arrays as the CPU's reader does, and adds what segment.h needs to read them as they are.
#pragma once

#include "gpu/device/file_bytes.h"

namespace tiercel::gpu {

TIERCEL_INLINE bool is_utf8(const UInt8* text, UInt32 size) {
  for (UInt32 i = 0; i < size;) {
    const UInt32 lead = text[i++];
    if (lead < 0x80) continue;
    const UInt32 more = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    if (lead < 0xc2 || lead > 0xf4 || more > size - i) return false;
    UInt32 point = lead & (0x3fU >> more);
    for (const UInt32 end = i + more; i < end; ++i) {
      if ((text[i] & 0xc0) != 0x80) return false;
      point = point << 6 | (text[i] & 0x3f);
    }
    const UInt32 least = more == 1 ? 0x80 : more == 2 ? 0x800 : 0x10000;
    if (point < least || point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) return false;
  }
  return true;
}

TIERCEL_INLINE bool has_value(const ArrayTask& task, UInt32 row) {
  return task.validity == nullptr || (task.validity[row / 32] >> row % 32 & 1) != 0;
}

TIERCEL_INLINE bool check_string(const ArrayTask& task, UInt32 row) {
  const auto offset_at = [&](UInt32 index) {
    return static_cast<UInt64>(load_integer(task.offsets, task.width, index)) - static_cast<UInt64>(task.first_offset);
  };
  const UInt64 begin = offset_at(row);
  const UInt64 end = offset_at(row + 1);
  if (begin > end || end > task.text.size) return false;
  task.text_offsets[row] = static_cast<UInt32>(begin);
  if (row + 1 == task.row_count) task.text_offsets[row + 1] = static_cast<UInt32>(end);
  return task.is_utf8 == 0 || is_utf8(task.text.start + begin, static_cast<UInt32>(end - begin));
}

// Whatever lay under a NULL becomes zero, which every type has.
TIERCEL_INLINE bool check_integer(const ArrayTask& task, UInt32 row, Extremes& extremes) {
  if (task.width == sizeof(Int128)) {
    Int128& value = static_cast<Int128*>(task.values)[row];
    if (!has_value(task, row)) value = 0;
    return value >= task.min && value <= task.max;
  }
  if (!has_value(task, row)) store_integer(task.values, task.width, row, 0);
  const Int64 value = load_integer(task.values, task.width, row);
  extremes.add(value);
  return value >= task.min && value <= task.max;
}

TIERCEL_KERNEL(check_arrays, kWarpLanes, CheckArraysArguments) {
  const ArrayTask& task = arguments.tasks[block_index() / arguments.tiles_per_task];
  const UInt32 tile = block_index() % arguments.tiles_per_task;
  if (tile * kTileRows >= task.row_count) return;
  const UInt32 end = task.row_count < (tile + 1) * kTileRows ? task.row_count : (tile + 1) * kTileRows;
  bool is_sound = true;
  Extremes own;
  for (UInt32 row = tile * kTileRows + lane_index(); row < end; row += kWarpLanes) {
    is_sound &= task.values == nullptr ? check_string(task, row) : check_integer(task, row, own);
  }
  report(arguments.verdict, is_sound);
  if (task.bounds == nullptr) return;
  const Extremes found = own.over_warp();
  if (lane_index() == 0) task.bounds[tile] = {found.min, found.max, 0};
}

}  // namespace tiercel::gpu
