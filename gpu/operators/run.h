// What the steps of one offloaded subtree share while they run. Only the statement's own thread uses it.
#pragma once

#include "execution/query_context.h"
#include "gpu/codegen/flat_column.h"
#include "gpu/device/fixed_arguments.h"
#include "gpu/operators/test_knobs.h"
#include "gpu/runtime/file_traffic.h"

namespace tiercel::gpu {

// Whatever keeps cached columns on the device.
using Pins = std::vector<std::shared_ptr<const void>>;

// The source of the kernels that are the same for every query.
const std::string& fixed_kernels_source();

struct RunCounts {
  std::uint64_t column_bytes = 0;  // Uploaded by the column cache.
  std::uint64_t stored_rows = 0;   // In the tables that were scanned.
  std::uint64_t deferred_rows = 0;
  std::uint64_t resumes = 0;  // Launches that took up where another left off.
  FileTraffic files;
};

class Run {
 public:
  Run(QueryContext& query, const ColumnTable& columns, Device& device, const TestKnobs& knobs);

  QueryContext& query() const { return query_; }
  const TestKnobs& knobs() const { return knobs_; }
  Device& device() const { return stream_.device(); }
  Stream& stream() { return stream_; }
  Uploader& uploader() { return uploader_; }
  RunCounts& counts() { return counts_; }
  // Where scans count the stored rows that bounds did not rule out.
  UInt64* rows_read() const { return rows_read_.as<UInt64>(); }
  std::uint64_t count_rows_read() { return stream_.read<UInt64>(rows_read_.address()); }

  // Once rows have reached the CPU, the work can no longer be handed back to it.
  bool has_yielded_rows() const { return has_yielded_rows_; }
  void note_yielded_rows() { has_yielded_rows_ = true; }

  // For text that outlives the launch that read it.
  void keep(const Pins& pins) { pins_.insert(pins_.end(), pins.begin(), pins.end()); }

  template <typename T>
  DeviceBuffer allocate_zeroed(std::uint64_t count) {
    return stream_.allocate_filled(count * sizeof(T), 0);
  }

  // Launches a fixed kernel that spreads `item_count` items over whatever grid it gets.
  template <typename Arguments>
  void launch(const std::string& name, std::uint64_t item_count, const Arguments& arguments) {
    const Kernel& kernel = fixed_kernel(name);
    stream_.launch(kernel, {blocks_for(kernel, item_count), kBlockThreads}, arguments);
  }
  const Kernel& fixed_kernel(const std::string& name) const { return fixed_kernels_->kernel(name); }

  // Replaces each value with the sum of those before it.
  void prefix_sum(UInt64* values, std::uint64_t count, bool ranks_bits = false);

 private:
  static std::uint32_t blocks_for(const Kernel& kernel, std::uint64_t item_count);

  QueryContext& query_;
  TestKnobs knobs_;
  ProgramPtr fixed_kernels_;
  Stream stream_;
  Uploader uploader_;
  DeviceBuffer rows_read_;
  Pins pins_;
  RunCounts counts_;
  bool has_yielded_rows_ = false;
};

constexpr std::uint64_t divide_rounding_up(std::uint64_t value, std::uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

}  // namespace tiercel::gpu
