// Rows that are held on the device, and their ways from and to the host.
#pragma once

#include "gpu/operators/run.h"

namespace tiercel::gpu {

struct DeviceRows {
  std::vector<FlatColumn> columns;
  std::uint64_t count = 0;
  Pins pins;  // Of the segments that its text points into.
};

using Layouts = std::vector<ColumnLayout>;

Layouts layouts_of(const ColumnList& list, const ColumnTable& columns);
std::size_t row_bytes(const Layouts& layouts);
bool has_text(const Layouts& layouts);

// They have no values yet. There is room for one more.
DeviceRows allocate_rows(Run& run, const Layouts& layouts, std::uint64_t count);
DeviceRows upload_rows(Run& run, const Layouts& layouts, std::span<const Batch> batches);
// End to end, without their pins.
DeviceRows concatenate_rows(Run& run, const Layouts& layouts, std::vector<DeviceRows> parts);

// A copy of some rows in host memory. Threads may read it at once.
class HostRows {
 public:
  HostRows(Run& run, Layouts layouts, const DeviceRows& rows, std::uint64_t first, std::size_t count);

  std::size_t count() const { return count_; }
  // Up to kBatchRows rows from `first` on.
  void read(std::size_t first, Batch& batch, Arena& arena) const;

 private:
  struct Column {
    PinnedBuffer values;  // For text, where each starts in `text`, and where the last ends.
    PinnedBuffer validity;
    PinnedBuffer text;
  };

  Layouts layouts_;
  std::size_t count_;
  std::vector<Column> columns_;
};

}  // namespace tiercel::gpu
