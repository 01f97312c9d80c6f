// One column of a row group: a segment, and patches that replace some of its values.
//
// Patches are a stack in which each is several times smaller than the one below it, so that an update rewrites few
// values but its own. Once they cover a sixteenth of the rows, the segment is encoded again instead.
//
// A *stamp* tells when values were last updated. Stamps rise from a table's version to the next.
#pragma once

#include "storage/stored_segment.h"

namespace tiercel {

struct Patch {
  Buffer position_storage;
  StoredSegmentPtr values;  // One for each position. It is never written to a file.
  std::uint64_t stamp = 0;
  std::shared_ptr<const Patch> older;

  // They strictly ascend.
  std::span<const RowIndex> positions() const { return {position_storage.as<RowIndex>(), values->row_count()}; }
};

struct PatchedColumn {
  StoredSegmentPtr segment;
  std::uint64_t segment_stamp = 0;
  std::shared_ptr<const Patch> patch;  // The newest, or null.

  std::uint64_t stamp() const { return patch ? patch->stamp : segment_stamp; }
  // It reads nothing.
  ZoneVerdict judge(const ColumnFilter& filter, const ColumnLayout& layout) const;
  // As if no row were deleted. It reads nothing.
  ZoneBounds bounds() const;
  // Whether the segment's dictionary shows that no row passes, if that is quick to find out.
  bool dictionary_rules_out(const ColumnFilter& filter, const ColumnLayout& layout) const;

  // With new values at positions that strictly ascend. `lane` holds every value of the column's type.
  PatchedColumn updated(std::span<const RowIndex> positions, Vector values, Lane lane, std::uint64_t new_stamp,
                        Arena& scratch) const;
  // The same values without patches.
  PatchedColumn folded(Lane lane, Arena& scratch) const;
};

// Reads and filters a column as Segment does. The column outlives it, and its vectors last no longer than it does.
class PinnedColumn {
 public:
  PinnedColumn() = default;
  explicit PinnedColumn(const PatchedColumn& column) : segment_(column.segment->pin()), patch_(column.patch.get()) {}
  explicit operator bool() const { return segment_ != nullptr; }

  bool bound_blocks(std::size_t first_row, std::span<ZoneBounds> blocks) const;
  void filter(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
              Arena& arena) const;
  Vector read(std::size_t first_row, const RowSelection& selection, const ColumnLayout& layout, Arena& arena) const {
    const Vector stored = segment_->read(first_row, selection, layout, arena);
    return patch_ == nullptr ? stored : apply_patches(stored, first_row, selection, layout, arena);
  }

 private:
  Vector apply_patches(Vector stored, std::size_t first_row, const RowSelection& selection, const ColumnLayout& layout,
                       Arena& arena) const;

  SegmentPtr segment_;
  const Patch* patch_ = nullptr;
};

}  // namespace tiercel
