// Up to kRowGroupRows rows of a table, as one segment for each column. It never changes.
#pragma once

#include "storage/segment.h"
#include "storage/table.h"

namespace tiercel {

class RowGroup {
 public:
  RowGroup(std::vector<SegmentPtr> segments, std::size_t row_count)
      : segments_(std::move(segments)), row_count_(row_count) {}

  std::size_t row_count() const { return row_count_; }
  const SegmentPtr& segment(std::size_t column) const { return segments_[column]; }

 private:
  std::vector<SegmentPtr> segments_;
  std::size_t row_count_;
};

// One row group with the rows of several, which together have at most kRowGroupRows.
RowGroupPtr merge_row_groups(const Schema& schema, std::span<const RowGroupPtr> row_groups, MemoryPool& memory);

}  // namespace tiercel
