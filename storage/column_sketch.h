// The sketches of a column's segments, merged. A checkpoint keeps one for each column of a large table, so that the
// first query after opening reads only the segments that it wants, and not the outlines of all. It never changes.
#pragma once

#include "storage/stored_segment.h"

namespace tiercel {

class ColumnSketch {
 public:
  using Segments = std::span<const StoredSegmentPtr>;

  // It reads only the outlines that `earlier`, which may be null, cannot stand in for.
  ColumnSketch(Segments segments, const ColumnSketch* earlier);
  // What save() wrote of these segments.
  ColumnSketch(Segments segments, RecordReader& reader);

  const DistinctSketch& sketch() const { return sketch_; }
  // Whether nearly all that it has counted is among the segments.
  bool suits(Segments segments) const;
  bool covers(const StoredSegment& segment) const;

  void save(RecordWriter& writer) const;

 private:
  explicit ColumnSketch(Segments segments);

  DistinctSketch sketch_;
  std::vector<std::uint64_t> segment_ids_;  // Ascending.
  std::uint64_t counted_rows_ = 0;          // With those of segments that are gone.
};

}  // namespace tiercel
