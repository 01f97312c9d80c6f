// Brings segments that are not in memory from a database file to the device, where kernels verify and expand them. The
// host reads only their outlines, and the buffer pool is left alone.
#pragma once

#include "gpu/columns/segment_upload.h"

namespace tiercel::gpu {

// Whether expand_segments() would try it now.
bool may_expand(const StoredSegment& segment);
// It covers whatever such a segment turns out to be, since its digest does not say how it is packed.
ColumnShape widest_shape(const StoredSegment& segment);

// Ready for any stream, in the order given. One has no batch if it is for the CPU to read: it is in memory, its codec
// is not one for the device, or anything about it is amiss.
std::vector<DeviceSegment> expand_segments(Device& device, std::span<const StoredSegmentPtr> segments, BufferUse use,
                                           const Workers& workers, FileTraffic& traffic);

}  // namespace tiercel::gpu
