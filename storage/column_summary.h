// What the segments of one column add up to, over the first row groups of a table. A summary is extended by further
// row groups without a look at the earlier ones, so that a small append costs little.
#pragma once

#include "storage/row_group.h"

namespace tiercel {

class ColumnSummary {
 public:
  // `row_groups` follow those that it has seen.
  void extend(std::span<const RowGroupPtr> row_groups, std::size_t column, MemoryPool& memory);

  std::size_t row_group_count() const { return row_group_count_; }
  ColumnStatistics statistics(const Type& type) const;

 private:
  void add_bounds(const SegmentPtr& segment);
  void extend_dictionary(std::span<const RowGroupPtr> row_groups, std::size_t column, MemoryPool& memory);

  std::size_t row_group_count_ = 0;
  std::uint64_t row_count_ = 0;
  std::uint64_t null_count_ = 0;
  IntegerRange range_ = {kInt128Max, kInt128Min};
  std::size_t max_string_bytes_ = 0;
  bool ascending_ = true;
  bool strictly_ascending_ = true;
  SegmentPtr last_segment_;
  DistinctSketch sketch_;
  bool dictionary_possible_ = true;
  std::shared_ptr<const Dictionary> dictionary_;
};

}  // namespace tiercel
