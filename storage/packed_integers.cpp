#include "storage/packed_integers.h"

#include <algorithm>

#include "storage/disk/integer_codec.h"
#include "storage/packing_kernels.h"
#include "types/core/hash.h"
#include "types/filter_kernels.h"
#include "types/vector_ops.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

alignas(kSimdPadding) constexpr std::int8_t kZeros[kBatchRows + kSimdPadding] = {};

std::uint64_t span_of(std::int64_t min, std::int64_t max) { return static_cast<std::uint64_t>(max - min); }

// A frame from which [min, max] fits the lane. It wraps for no value, as the kernels require.
std::int64_t frame_for(std::int64_t min, std::int64_t max, Lane lane) {
  const IntegerRange limits = lane_range(lane);
  if (limits.contains(IntegerRange{min, max})) return 0;
  return static_cast<std::int64_t>(min + Int128{span_of(min, max) / 2 + span_of(min, max) % 2});
}

// How many selected rows, from the `done` that came before, lie below `end_row`.
std::size_t count_below(const RowSelection& selection, std::size_t done, std::size_t begin_row, std::size_t end_row) {
  if (end_row >= selection.first + selection.extent) return selection.count - done;
  if (selection.contiguous()) return end_row - selection.first - done;
  if (selection.rows != nullptr) {
    const RowIndex* next = selection.rows + done;
    const auto in_later_block = [&](RowIndex row) { return row >= end_row; };
    return static_cast<std::size_t>(std::find_if(next, selection.rows + selection.count, in_later_block) - next);
  }
  if (selection.first % 64 != 0) return count_set_bits(selection.mask, end_row - selection.first) - done;
  begin_row = std::max<std::size_t>(begin_row, selection.first);
  return count_set_bits(selection.mask + (begin_row - selection.first) / 64, end_row - begin_row);
}

std::size_t count_blocks(std::size_t row_count) { return (row_count + kBlockRows - 1) / kBlockRows; }

// The lane of a width in a file.
Lane read_stored_lane(std::size_t width, const RecordReader& reader) {
  reader.expect(std::has_single_bit(width), "integers have an unknown width");
  constexpr Lane kLanes[] = {Lane::kInt8, Lane::kInt16, Lane::kInt32, Lane::kInt64};
  return kLanes[std::countr_zero(width)];
}

void expand_stored(RecordReader& reader, const PackedBlock* blocks, std::size_t row_count, Lane lane, std::byte* out) {
  for (std::size_t first = 0; first < row_count; first += kBlockRows, out += kBlockRows * lane_bytes(lane)) {
    const std::size_t count = std::min(kBlockRows, row_count - first);
    expand_integers(reader, lane, count, out);
    const IntegerRange stored = measure_range({.data = out, .lane = lane}, count);
    const PackedBlock& block = blocks[first / kBlockRows];
    reader.expect(stored.min + block.frame == block.min && stored.max + block.frame == block.max,
                  "integers do not match their bounds");
  }
}

}  // namespace

Lane lane_for_span(std::uint64_t span) { return lane_for({0, span / 2}); }

PackedLayout pack_integers(const std::int64_t* values, SegmentWriter& writer) {
  const std::size_t block_count = count_blocks(writer.row_count());
  const auto rows_in = [&](std::size_t block) { return std::min(kBlockRows, writer.row_count() - block * kBlockRows); };
  auto* blocks = writer.scratch().allocate<PackedBlock>(block_count);
  PackedLayout layout = {.blocks = writer.add(blocks, block_count), .min = values[0], .max = values[0]};
  std::uint64_t widest_span = 0;
  for (std::size_t block = 0; block < block_count; ++block) {
    const IntegerProfile profile = profile_integers(values + block * kBlockRows, rows_in(block));
    blocks[block] = {profile.min, profile.max, profile.min};
    layout.min = std::min(layout.min, profile.min);
    layout.max = std::max(layout.max, profile.max);
    widest_span = std::max(widest_span, span_of(profile.min, profile.max));
  }
  if (widest_span == 0) {
    layout.one_frame = layout.min == layout.max;
    return layout;
  }

  layout.lane = lane_for_span(widest_span);
  layout.one_frame = lane_for_span(span_of(layout.min, layout.max)) == layout.lane;
  const std::size_t width = lane_bytes(layout.lane);
  for (PackedBlock& bounds : std::span(blocks, block_count)) {
    bounds.frame = layout.one_frame ? frame_for(layout.min, layout.max, layout.lane)
                                    : frame_for(bounds.min, bounds.max, layout.lane);
  }
  const std::size_t row_count = writer.row_count();
  layout.stored = writer.add_filled(row_count * width, [=, lane = layout.lane](std::byte* stored) {
    for (std::size_t first = 0; first < row_count; first += kBlockRows) {
      reframe(flat_vector(values + first), std::min(kBlockRows, row_count - first), -blocks[first / kBlockRows].frame,
              1, lane, stored + first * width);
    }
  });
  return layout;
}

PackedLayout expand_packed_integers(RecordReader& reader, SegmentWriter& writer) {
  const std::size_t row_count = writer.row_count();
  const std::size_t width = reader.read_unsigned(sizeof(std::int64_t));
  const std::span blocks(writer.scratch().allocate<PackedBlock>(count_blocks(row_count)), count_blocks(row_count));
  for (PackedBlock& block : blocks) {
    block.min = read_int64(reader);
    block.max = width == 0 ? block.min : read_int64(reader);
    block.frame = width == 0 ? block.min : read_int64(reader);
  }
  PackedLayout layout = {
      .blocks = writer.add(blocks.data(), blocks.size()), .min = blocks[0].min, .max = blocks[0].max};
  for (const PackedBlock& block : blocks) {
    layout.min = std::min(layout.min, block.min);
    layout.max = std::max(layout.max, block.max);
    layout.one_frame = layout.one_frame && block.frame == blocks[0].frame;
  }
  if (width == 0) return layout;
  layout.lane = read_stored_lane(width, reader);
  layout.stored = writer.add_filled(row_count * width, [=, &reader, lane = layout.lane](std::byte* stored) {
    expand_stored(reader, blocks.data(), row_count, lane, stored);
  });
  return layout;
}

PackedIntegers::PackedIntegers(const std::byte* segment, const PackedLayout& layout)
    : layout_(layout),
      blocks_(reinterpret_cast<const PackedBlock*>(segment + layout.blocks.offset)),
      stored_(segment + layout.stored.offset) {}

void PackedIntegers::filter(const ColumnFilter& filter, RowSpan rows, std::uint64_t* mask) const {
  std::size_t run_first = 0;  // Undecided blocks with one frame are filtered together.
  const auto finish_run = [&](std::size_t end) {
    if (end > run_first) filter_run(filter, {rows.first + run_first, end - run_first}, mask + run_first / 64);
  };
  for (std::size_t first = 0; first < rows.count; first += kBlockRows) {
    const std::size_t end = std::min(first + kBlockRows, rows.count);
    const ZoneVerdict verdict = judge_block(filter, (rows.first + first) / kBlockRows);
    if (verdict == ZoneVerdict::kSomeRows && layout_.one_frame) continue;
    finish_run(verdict == ZoneVerdict::kSomeRows ? end : first);
    if (verdict == ZoneVerdict::kNoRow) clear_mask(mask + first / 64, end - first);
    run_first = end;
  }
  finish_run(rows.count);
}

// A constant block is always decided.
ZoneVerdict PackedIntegers::judge_block(const ColumnFilter& filter, std::size_t block) const {
  const PackedBlock& bounds = blocks_[block];
  if (const auto* bloom = std::get_if<KeyBloom>(&filter); bloom != nullptr && bounds.min == bounds.max) {
    const bool passes = bloom->range.contains(bounds.min) && bloom->may_contain(core::hash_int128(bounds.min));
    return passes ? ZoneVerdict::kEveryRow : ZoneVerdict::kNoRow;
  }
  return judge_integers(filter, {bounds.min, bounds.max}, kBlockRows);
}

void PackedIntegers::filter_run(const ColumnFilter& filter, RowSpan rows, std::uint64_t* mask) const {
  const Vector stored = stored_from(rows.first);
  const std::int64_t frame = blocks_[rows.first / kBlockRows].frame;
  if (const auto* range = std::get_if<IntegerRange>(&filter)) {
    keep_in_range(stored, frame, *range, rows.count, mask);
  } else if (const auto* bitmap = std::get_if<KeyBitmap>(&filter)) {
    keep_in_bitmap(stored, frame, *bitmap, rows.count, mask);
  } else {
    const auto& bloom = std::get<KeyBloom>(filter);
    // Testing the range first pays only if it covers much less than the values do.
    if (bloom.range.intersect(this->range()).span() < this->range().span() / 4 * 3) {
      keep_in_range(stored, frame, bloom.range, rows.count, mask);
    }
    keep_in_bloom(stored, frame, bloom, rows.count, mask);
  }
}

Vector PackedIntegers::read(std::size_t first_row, const RowSelection& selection, Lane lane, std::int64_t factor,
                            Arena& arena) const {
  const Vector stored =
      layout_.stored.bytes == 0 ? flat_vector(kZeros) : select_rows(stored_from(first_row), selection, arena);
  const PackedBlock* blocks = blocks_ + first_row / kBlockRows;
  if (layout_.one_frame && blocks_->frame == 0 && factor == 1 && stored.lane == lane) return stored;

  auto* values = arena.allocate<std::byte>(selection.count * lane_bytes(lane));
  if (layout_.one_frame) {
    reframe(stored, selection.count, blocks_->frame, factor, lane, values);
    return {.data = values, .lane = lane};
  }
  for (std::size_t done = 0, block = selection.first / kBlockRows; done < selection.count; ++block) {
    const std::size_t count = count_below(selection, done, block * kBlockRows, (block + 1) * kBlockRows);
    const Vector piece = {.data = stored.values<std::byte>() + done * lane_bytes(stored.lane), .lane = stored.lane};
    if (count != 0) reframe(piece, count, blocks[block].frame, factor, lane, values + done * lane_bytes(lane));
    done += count;
  }
  return {.data = values, .lane = lane};
}

void PackedIntegers::compress(DiskWriter& writer) const {
  const std::size_t width = layout_.stored.bytes == 0 ? 0 : lane_bytes(layout_.lane);
  writer.reserve(layout_.stored.bytes + 2 * layout_.blocks.bytes);
  writer.write_unsigned(width);
  for (const PackedBlock& block : std::span(blocks_, layout_.blocks.bytes / sizeof(PackedBlock))) {
    writer.write_signed(block.min);
    if (width == 0) continue;
    writer.write_signed(block.max);
    writer.write_signed(block.frame);
  }
  if (width != 0) compress_integers(stored_from(0), layout_.stored.bytes / width, writer);
}

Vector PackedIntegers::stored_from(std::size_t row) const {
  return {.data = stored_ + row * lane_bytes(layout_.lane), .lane = layout_.lane};
}

}  // namespace tiercel
