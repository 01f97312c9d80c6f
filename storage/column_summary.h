// What the segments of one column add up to. A summary is extended by further segments without a look at the earlier
// ones, so that a small append costs little. It reads digests and outlines, and keeps no segment in memory.
//
// What it proves of all rows holds of any subset too, so deleted rows need no mention.
#pragma once

#include "storage/column_sketch.h"

namespace tiercel {

// If a change throws, the summary is of no more use.
class ColumnSummary {
 public:
  // How often segments like these are added. A large dictionary is given up rather than copied for each frequent one.
  enum class Pace : std::uint8_t { kRare, kFrequent };

  // `segments` follow those that it has seen, in row order. `saved` may spare it their outlines.
  void extend(std::span<const StoredSegmentPtr> segments, Pace pace, MemoryPool& memory,
              const ColumnSketch* saved = nullptr);
  // Values that take the place of some in the segments. From then on, nothing is known of order.
  void add_patches(std::span<const StoredSegmentPtr> patches, Pace pace, MemoryPool& memory);

  std::uint64_t patch_row_count() const { return patch_row_count_; }
  ColumnStatistics statistics(const Type& type) const;

 private:
  void add_values(std::span<const StoredSegmentPtr> segments, Pace pace, MemoryPool& memory, const ColumnSketch* saved);
  bool extend_dictionary(std::span<const StoredSegmentPtr> segments, Pace pace, MemoryPool& memory);
  int compare_boundary(const StoredSegment& next) const;

  std::uint64_t value_count_ = 0;  // With patches, as is the count of NULLs.
  std::uint64_t null_count_ = 0;
  std::uint64_t patch_row_count_ = 0;
  IntegerRange range_ = {kInt128Max, kInt128Min};
  std::size_t max_string_bytes_ = 0;
  bool ascending_ = true;
  bool strictly_ascending_ = true;
  // The upper bound of the last segment, if there is one.
  bool has_segments_ = false;
  Int128 last_integer_ = 0;
  std::string last_text_;
  DistinctSketch sketch_;
  bool lacks_sketch_ = false;  // A segment is remote.
  bool has_only_dictionaries_ = true;
  bool dictionary_possible_ = true;
  std::shared_ptr<const Dictionary> dictionary_;
};

// Up to kBatchRows rows from all over the segments, in a layout that holds their values. Columns whose segments have
// the same sizes give the same rows. The result depends only on the arena and on the layout's dictionary.
ColumnSample draw_sample(std::span<const StoredSegmentPtr> segments, const ColumnLayout& layout, Arena& arena);

}  // namespace tiercel
