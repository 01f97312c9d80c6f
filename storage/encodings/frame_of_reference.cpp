// Integers that fit 64 bits, packed. A common divisor is taken out where that makes them narrower, as it does for whole
// numbers in a decimal column and for timestamps in whole seconds.
#include <bit>
#include <numeric>

#include "storage/disk/integer_codec.h"
#include "storage/encodings/encodings.h"
#include "storage/encodings/layouts.h"
#include "types/filter_kernels.h"
#include "types/vector_ops.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

using Layout = FrameOfReferenceLayout;

Int128 divide_down(Int128 value, Int128 divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

class FrameOfReferenceSegment final : public Segment {
 public:
  explicit FrameOfReferenceSegment(Buffer bytes)
      : Segment(std::move(bytes)),
        quotients_(this->bytes().data(), section<Layout>(header().layout)->quotients),
        divisor_(section<Layout>(header().layout)->divisor) {}

  bool bound_blocks(std::size_t first_row, std::span<ZoneBounds> blocks) const override {
    for (std::size_t i = 0; i < blocks.size(); ++i) blocks[i].integers = block_range(first_row / kBlockRows + i);
    return true;
  }

  void compress_values(DiskWriter&, DiskWriter& values) const override {
    values.write_signed(divisor_);
    quotients_.compress(values);
  }

 private:
  IntegerRange block_range(std::size_t block) const {
    const IntegerRange quotients = quotients_.block_range(block);
    return {quotients.min * divisor_, quotients.max * divisor_};
  }

  void filter_values(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
                     Arena& arena) const override {
    if (divisor_ == 1) return quotients_.filter(filter, rows, mask);
    const auto* range = std::get_if<IntegerRange>(&filter);
    if (range == nullptr) {
      for (std::size_t first = 0; first < rows.count; first += kBlockRows) {
        if (judge_integers(filter, block_range((rows.first + first) / kBlockRows), kBlockRows) == ZoneVerdict::kNoRow) {
          clear_mask(mask + first / 64, std::min(kBlockRows, rows.count - first));
        }
      }
      return decode_and_filter(filter, layout, rows, mask, arena);
    }
    IntegerRange wanted = range->intersect(zone().integers);
    if (!wanted.empty()) wanted = {-divide_down(-wanted.min, divisor_), divide_down(wanted.max, divisor_)};
    quotients_.filter(wanted, rows, mask);
  }

  Vector read_values(std::size_t first_row, const RowSelection& selection, const ColumnLayout& layout,
                     Arena& arena) const override {
    if (layout.lane != Lane::kInt128) return quotients_.read(first_row, selection, layout.lane, divisor_, arena);
    const Vector narrow = quotients_.read(first_row, selection, Lane::kInt64, divisor_, arena);
    return to_lane(narrow, selection.count, Lane::kInt128, arena);
  }

  PackedIntegers quotients_;
  std::int64_t divisor_;
};

// Divides multiples of a positive number, by multiplying with the inverse of its odd part modulo 2^64.
class ExactDivider {
 public:
  explicit ExactDivider(std::int64_t divisor)
      : shift_(std::countr_zero(static_cast<std::uint64_t>(divisor))),
        inverse_(static_cast<std::uint64_t>(divisor) >> shift_),
        max_quotient_(~std::uint64_t{0} / static_cast<std::uint64_t>(divisor)) {
    // An odd number is its own inverse in three bits, and each of Newton's steps doubles those that are right.
    const std::uint64_t odd = inverse_;
    for (int bits = 3; bits < 64; bits *= 2) inverse_ *= 2 - odd * inverse_;
  }

  bool divides(std::int64_t value) const {
    const auto bits = static_cast<std::uint64_t>(value);
    return std::rotr((value < 0 ? -bits : bits) * inverse_, shift_) <= max_quotient_;
  }
  std::int64_t divide(std::int64_t multiple) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(multiple >> shift_) * inverse_);
  }

 private:
  int shift_;
  std::uint64_t inverse_;
  std::uint64_t max_quotient_;
};

// 1 unless dividing narrows the lane. Most columns show that within a few values.
std::int64_t useful_divisor(const std::int64_t* values, std::size_t count, const IntegerRange& range) {
  const auto span = static_cast<std::uint64_t>(range.span());
  const Lane lane = lane_for_span(span);
  if (lane == Lane::kInt8 || range.min == lane_range(Lane::kInt64).min) return 1;
  auto divisor = std::gcd(static_cast<std::int64_t>(range.min), static_cast<std::int64_t>(range.max));
  for (std::size_t row = 0; lane_for_span(span / static_cast<std::uint64_t>(divisor)) < lane;) {
    const ExactDivider divider(divisor);
    while (row < count && divider.divides(values[row])) ++row;
    if (row == count) return divisor;
    divisor = std::gcd(divisor, values[row]);
  }
  return 1;
}

}  // namespace

SegmentPtr encode_frame_of_reference(std::int64_t* values, SegmentWriter& writer) {
  const std::size_t count = writer.row_count();
  const std::int64_t divisor = useful_divisor(values, count, writer.zone().integers);
  if (divisor != 1) {
    const ExactDivider divider(divisor);
    for (std::size_t row = 0; row < count; ++row) values[row] = divider.divide(values[row]);
  }
  const Layout layout = {pack_integers(values, writer), divisor};
  return std::make_shared<FrameOfReferenceSegment>(writer.finish(Encoding::kFrameOfReference, Lane::kInt64, layout));
}

SegmentPtr expand_frame_of_reference(RecordReader& reader, SegmentWriter& writer) {
  const std::int64_t divisor = read_int64(reader);
  const Layout layout = {expand_packed_integers(reader, writer), divisor};
  const IntegerRange range = {Int128{layout.quotients.min} * divisor, Int128{layout.quotients.max} * divisor};
  reader.expect(divisor > 0 && range == writer.zone().integers, "integers do not match their bounds");
  return std::make_shared<FrameOfReferenceSegment>(writer.finish(Encoding::kFrameOfReference, Lane::kInt64, layout));
}

}  // namespace tiercel
