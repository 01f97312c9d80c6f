// Where a segment lies in a file. Its outline is a small extent with the sketch and a sample. The dictionary and the
// values are part of the outline if they are small, and otherwise each has an extent of its own.
#pragma once

#include <optional>

#include "storage/disk/disk_writer.h"
#include "storage/segment_digest.h"

namespace tiercel {

// The bytes of a segment's extents. The dictionary and the values are empty if the outline has them.
struct CompressedSegment {
  // `sample` may be null.
  CompressedSegment(const Segment& segment, const Segment* sample, MemoryPool& memory);

  DiskWriter outline;
  std::optional<DiskWriter> dictionary;
  std::optional<DiskWriter> values;
};

// A damaged extent makes each reader throw kCorruptFile with its location. `digest` is that of the segment.
class SegmentExtents {
 public:
  // Writes them side by side.
  static std::vector<SegmentExtents> write(std::span<const CompressedSegment> segments, ExtentStore& file);
  static SegmentExtents load(RecordReader& reader);
  void save(RecordWriter& writer) const;

  // It stands for the segment, since no two share one.
  const Extent& outline() const { return *outline_; }
  void list(std::vector<const Extent*>& extents) const;
  // The outline has any dictionary, and not the values.
  bool has_only_values_apart() const { return values_ && !dictionary_; }
  // If it has an extent of its own.
  const Extent& values() const { return *values_; }

  SegmentPtr read_segment(const SegmentDigest& digest, MemoryPool& memory) const;
  DistinctSketch read_sketch(MemoryPool& memory) const;
  std::shared_ptr<const Dictionary> read_dictionary(const SegmentDigest& digest, MemoryPool& memory) const;
  // Null if none was written. Otherwise it has `row_count` rows.
  SegmentPtr read_sample(const SegmentDigest& digest, std::size_t row_count, MemoryPool& memory) const;

 private:
  ExtentPtr outline_;
  ExtentPtr dictionary_;  // Both are null if the outline has their bytes.
  ExtentPtr values_;
};

}  // namespace tiercel
