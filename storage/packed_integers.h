// 64-bit integers in the fewest whole bytes each: the part that several encodings share.
//
// Value i is frame + stored[i], where stored[i] is a signed integer of 1, 2, 4 or 8 bytes. The frame is the first of
// these that is no wider than the rest: zero, so that reads are views; one for the segment; one for each block, which
// suits clustered values. Where every block is constant, nothing is stored. Each block has its own bounds, so in sorted
// data a range filter reads only the two blocks at its ends.
#pragma once

#include "storage/record.h"
#include "storage/segment_writer.h"

namespace tiercel {

struct PackedBlock {
  std::int64_t min;
  std::int64_t max;
  std::int64_t frame;
};

struct PackedLayout {
  Section blocks;
  Section stored;  // Empty if every block is constant.
  std::int64_t min = 0;
  std::int64_t max = 0;
  Lane lane = Lane::kInt8;
  bool one_frame = true;
};

// Packs the writer's number of values, which last until its finish().
PackedLayout pack_integers(const std::int64_t* values, SegmentWriter& writer);
// Reads what PackedIntegers::compress() wrote. The last of it is read in the writer's finish().
PackedLayout expand_packed_integers(RecordReader& reader, SegmentWriter& writer);
// The narrowest lane that can hold values this far apart.
Lane lane_for_span(std::uint64_t span);

class PackedIntegers {
 public:
  PackedIntegers(const std::byte* segment, const PackedLayout& layout);

  IntegerRange range() const { return {layout_.min, layout_.max}; }
  IntegerRange block_range(std::size_t block) const { return {blocks_[block].min, blocks_[block].max}; }

  // The filter is an IntegerRange, a KeyBitmap or a KeyBloom.
  void filter(const ColumnFilter& filter, RowSpan rows, std::uint64_t* mask) const;
  // The selected values times `factor`, in a lane that holds them. As for Segment::read().
  Vector read(std::size_t first_row, const RowSelection& selection, Lane lane, std::int64_t factor, Arena& arena) const;

  void compress(DiskWriter& writer) const;

 private:
  Vector stored_from(std::size_t row) const;
  ZoneVerdict judge_block(const ColumnFilter& filter, std::size_t block) const;
  void filter_run(const ColumnFilter& filter, RowSpan rows, std::uint64_t* mask) const;

  PackedLayout layout_;
  const PackedBlock* blocks_;
  const std::byte* stored_;
};

}  // namespace tiercel
