// Rough times for a subtree on either side, from the optimizer's estimates. They need only tell apart cases that differ
// severalfold.
#pragma once

#include "gpu/placement/survey.h"

namespace tiercel::gpu {

class CostModel {
 public:
  explicit CostModel(const QueryContext& query) : query_(query) {}

  // For the whole subtree. It needs no device.
  double cpu_seconds(const PlanNode& node);
  // With its columns cached and its kernels compiled. Host inputs count as they do on the CPU.
  double device_seconds(const Survey& survey, bool downloads_result);

  static double upload_seconds(std::uint64_t bytes);
  static double compile_seconds(std::size_t kernel_count);

 private:
  const QueryContext& query_;
  std::unordered_map<const PlanNode*, double> cpu_seconds_;
};

}  // namespace tiercel::gpu
