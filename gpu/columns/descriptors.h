// Lays out the arrays that tell kernels where row groups and segments are, each with the maps and constants that it
// points at, in one buffer.
#pragma once

#include "gpu/columns/column_cache.h"
#include "gpu/columns/segment_upload.h"
#include "storage/stored_table_source.h"

namespace tiercel::gpu {

// An array of views on the device, ready for any stream, and all that it refers to.
struct Descriptors {
  DeviceBuffer views;
  std::vector<std::shared_ptr<const SegmentBatch>> batches;
  std::size_t total_bytes = 0;
  ColumnShape shape = 0;
  // Only of row groups.
  std::vector<RowGroupView> row_groups;
  std::uint32_t tiles_per_row_group = 0;
  std::uint64_t row_count = 0;
};

using DescriptorsPtr = std::shared_ptr<const Descriptors>;

// In a column with that table-wide dictionary, or with none.
ColumnShape shape_in_column(const SegmentParts& parts, const Dictionary* dictionary);

struct RowGroupRows {
  std::size_t number = 0;
  std::size_t row_count = 0;
  const std::uint64_t* visible = nullptr;  // Null if no row is deleted.
};

DescriptorsPtr describe_row_groups(Device& device, std::span<const RowGroupRows> row_groups, BufferUse use);
// segments[i] is the device's copy of stored[i]. Without a dictionary, `stored` may be empty.
DescriptorsPtr describe_column(Device& device, std::span<const StoredSegmentPtr> stored,
                               std::span<const DeviceSegment> segments, const Dictionary* dictionary, BufferUse use,
                               const Workers& workers);

// A slice is made of its row groups, and then of each column in turn.
TableSlice slice_of(const DescriptorsPtr& row_groups);
void add_column(TableSlice& slice, const DescriptorsPtr& column);
// For a table that streams.
std::uint64_t max_slice_bytes(const Device& device, const SliceRequest& request);

}  // namespace tiercel::gpu
