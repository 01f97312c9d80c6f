// Fixed-width values as they are: 128-bit integers, intervals, and floats that are not short decimals.
#include "storage/disk/byte_codec.h"
#include "storage/encodings/encodings.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class PlainSegment final : public Segment {
 public:
  explicit PlainSegment(Buffer bytes)
      : Segment(std::move(bytes)), values_(section<std::byte>(*section<Section>(header().layout))) {}

  void compress_values(DiskWriter&, DiskWriter& values) const override {
    compress_bytes({values_, row_count() * lane_bytes(header().lane)}, values);
  }

 private:
  void filter_values(const ColumnFilter& filter, const ColumnLayout&, RowSpan rows, std::uint64_t* mask,
                     Arena& arena) const override {
    apply_filter(filter, values_from(rows.first), rows.count, mask, arena);
  }

  Vector read_values(std::size_t first_row, const RowSelection& selection, const ColumnLayout&,
                     Arena& arena) const override {
    return select_rows(values_from(first_row), selection, arena);
  }

  Vector values_from(std::size_t row) const {
    return {.data = values_ + row * lane_bytes(header().lane), .lane = header().lane};
  }

  const std::byte* values_;
};

}  // namespace

SegmentPtr encode_plain(Vector values, SegmentWriter& writer) {
  const Section stored = writer.add(values.values<std::byte>(), writer.row_count() * lane_bytes(values.lane));
  return std::make_shared<PlainSegment>(writer.finish(Encoding::kPlain, values.lane, stored));
}

SegmentPtr expand_plain(Lane lane, RecordReader& reader, SegmentWriter& writer) {
  const std::size_t size_bytes = writer.row_count() * lane_bytes(lane);
  const Section stored = writer.add_filled(size_bytes, [&](std::byte* values) {
    expand_bytes(reader, {values, size_bytes});
    if (!is_integer_lane(lane)) return;
    reader.expect(measure_range({.data = values, .lane = lane}, writer.row_count()) == writer.zone().integers,
                  "integers do not match their bounds");
  });
  return std::make_shared<PlainSegment>(writer.finish(Encoding::kPlain, lane, stored));
}

}  // namespace tiercel
