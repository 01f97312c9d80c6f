// Turns chains into rows on the device, in order and a window at a time: it finds the rows of a piece that are kept,
// takes the prefix sums of their counts, and then writes those that fall in each window.
#pragma once

#include "gpu/operators/device_rows.h"
#include "gpu/operators/pipeline_kernel.h"

namespace tiercel::gpu {

class RowOutput {
 public:
  RowOutput(Planning& planning, const ChainList& chains, const ColumnList& columns);
  RowOutput(const RowOutput&) = delete;

  const Layouts& layouts() const { return layouts_; }

  // Between 1 and `max_rows` rows. After the last it gives nothing once, and then starts over.
  std::optional<DeviceRows> next(Run& run, std::uint64_t max_rows);
  // All rows at once. The run keeps their text.
  DeviceRows collect(Run& run);

 private:
  void write_row(KernelWriter& writer, const ColumnList& columns);
  bool count_next_piece(Run& run);

  Layouts layouts_;
  std::vector<std::shared_ptr<PipelineKernel>> kernels_;
  std::size_t current_kernel_ = 0;
  // Of the current piece.
  DeviceBuffer kept_;
  DeviceBuffer offsets_;
  std::uint64_t kept_count_ = 0;
  std::uint64_t written_count_ = 0;
  std::vector<ColumnView> targets_;
};

}  // namespace tiercel::gpu
