#include "storage/column_sketch.h"

#include <algorithm>

namespace tiercel {

ColumnSketch::ColumnSketch(Segments segments) {
  for (const StoredSegmentPtr& segment : segments) segment_ids_.push_back(segment->id());
  std::ranges::sort(segment_ids_);
}

ColumnSketch::ColumnSketch(Segments segments, const ColumnSketch* earlier) : ColumnSketch(segments) {
  const bool extends = earlier != nullptr && earlier->suits(segments);
  if (extends) {
    sketch_ = earlier->sketch_;
    counted_rows_ = earlier->counted_rows_;
  }
  for (const StoredSegmentPtr& segment : segments) {
    if (extends && earlier->covers(*segment)) continue;
    if (segment->zone().null_count != segment->row_count()) sketch_.merge(segment->sketch());
    counted_rows_ += segment->row_count();
  }
}

ColumnSketch::ColumnSketch(Segments segments, RecordReader& reader) : ColumnSketch(segments) {
  counted_rows_ = reader.read_unsigned();
  const std::span<std::uint8_t> ranks = sketch_.ranks();
  std::ranges::copy(reader.read_raw(ranks.size()), ranks.begin());
  reader.expect(std::ranges::max(ranks) < 64, "a sketch is impossible");
}

bool ColumnSketch::suits(Segments segments) const {
  constexpr std::uint64_t kRowsPerLostRow = 8;
  std::uint64_t row_count = 0;
  for (const StoredSegmentPtr& segment : segments) row_count += covers(*segment) ? segment->row_count() : 0;
  return row_count + row_count / kRowsPerLostRow >= counted_rows_;
}

bool ColumnSketch::covers(const StoredSegment& segment) const {
  return std::ranges::binary_search(segment_ids_, segment.id());
}

void ColumnSketch::save(RecordWriter& writer) const {
  writer.write_unsigned(counted_rows_);
  writer.write_raw(sketch_.ranks().data(), sketch_.ranks().size());
}

}  // namespace tiercel
