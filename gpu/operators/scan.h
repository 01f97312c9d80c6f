#pragma once

#include "gpu/columns/column_cache.h"
#include "gpu/operators/planning.h"

namespace tiercel::gpu {

// The source's numbers of the scan's columns.
std::vector<std::size_t> source_columns(const Scan& scan);
// It leaves room for working buffers.
SliceRequest slice_request(std::span<const std::size_t> columns, const Device& device);

// The chain for a Scan of a stored table or of Arrow files, with its filters and those of the joins that have been
// planned.
Chain plan_scan(Planning& planning, const Scan& scan, std::shared_ptr<const DeviceTable> table, Scheduler& scheduler);

}  // namespace tiercel::gpu
