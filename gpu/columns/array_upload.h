// Brings the columns of one morsel of an Arrow file to the device. Buffers that kernels can read as they are go there
// unseen by the host, and are checked there. The CPU decodes the others, and all of them if a check fails.
#pragma once

#include "formats/array_source.h"
#include "gpu/columns/file_worker.h"

namespace tiercel::gpu {

struct ArrayMorsel {
  const ArraySource& source;
  const DeviceFile* file;  // With none, the CPU decodes everything.
  MorselReader& reader;
  std::size_t number;
  std::span<const std::size_t> columns;
};

// Whether kernels cannot read such values as they are.
bool needs_decoding(const ArrowFormat& format);

// One for each column, ready for any stream. Throws what a scan of those rows would.
std::vector<DeviceSegment> upload_arrays(FileWorker& worker, const ArrayMorsel& morsel);

}  // namespace tiercel::gpu
