// What the source of a stored table offers beyond the scan interface, for a backend that works on whole segments.
// It is found with dynamic_cast from a TableSource.
#pragma once

#include "storage/stored_segment.h"

namespace tiercel {

class StoredTableSource : public TableSource {
 public:
  // Never repeats in a process. Two sources with one id have the same rows, row groups and statistics.
  virtual std::uint64_t version_id() const = 0;
  virtual bool is_remote() const = 0;

  // In row order. A tail of plain rows counts as the last one. Row group i is morsel i of a scan, before refine().
  virtual std::size_t row_group_count() const = 0;
  // With deleted rows. Never 0.
  virtual std::size_t stored_row_count(std::size_t row_group) const = 0;
  // A mask of the rows that are not deleted, which lasts as long as the source. Null if no row is deleted.
  virtual const std::uint64_t* visible_rows(std::size_t row_group) const = 0;
  // The present values, all of which the column's facts cover. For a patched column, the tail or `rowid`, a segment is
  // encoded at the first call and kept as long as the source.
  virtual StoredSegmentPtr segment(std::size_t row_group, std::size_t column) const = 0;
};

}  // namespace tiercel
