// Lays out the arrays that tell kernels where row groups and segments are, each with the maps and constants that it
// points at, in one buffer.
#pragma once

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

DescriptorsPtr describe_row_groups(Device& device, const StoredTableSource& source,
                                   std::span<const std::size_t> row_groups, BufferUse use);
// segments[i] is the device's copy of stored[i].
DescriptorsPtr describe_column(Device& device, std::span<const StoredSegmentPtr> stored,
                               std::span<const DeviceSegment> segments, const Dictionary* dictionary, BufferUse use,
                               const Workers& workers);

}  // namespace tiercel::gpu
