// Local Arrow files as a table for kernels, with a row group for each morsel. A file may change between statements, so
// nothing of it is cached, and every scan streams.
#pragma once

#include "gpu/columns/column_cache.h"

namespace tiercel::gpu {

// Null unless the source is a set of such files. With `reads_files`, their buffers go to the device as they are.
std::shared_ptr<const DeviceTable> open_array_table(Device& device, const std::shared_ptr<const TableSource>& source,
                                                    bool reads_files);

}  // namespace tiercel::gpu
