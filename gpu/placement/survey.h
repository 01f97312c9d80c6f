// Which part of a subtree the device can run.
#pragma once

#include <unordered_map>

#include "execution/query_context.h"
#include "gpu/accelerator.h"
#include "gpu/columns/column_cache.h"
#include "gpu/operators/test_knobs.h"
#include "optimizer/analysis/scan_statistics.h"

namespace tiercel::gpu {

class DeviceOffload;

// What the offloads of one execution share.
struct Placement {
  QueryContext& query;
  Accelerator& accelerator;
  GpuMode mode;
  TestKnobs knobs;
  ScanStatistics statistics;
  // By id, the shared subplans that are computed on the device.
  std::unordered_map<std::uint32_t, DeviceOffload*> shares;
};

struct Survey {
  // Those that run on the device, inputs first.
  std::vector<const PlanNode*> nodes;
  // The subtrees below them that the CPU runs, because it must or because they are tiny.
  std::vector<const PlanNode*> host_inputs;
  std::unordered_map<const PlanNode*, std::shared_ptr<const DeviceTable>> tables;  // For each Scan.
  std::vector<DeviceOffload*> shares;
};

// Throws NotOnDevice if the device cannot run `root` itself. The device is open.
Survey survey_subtree(const PlanNode& root, Placement& placement);

// In all of the tables and files that a subtree scans.
double scanned_rows(const PlanNode& node);

}  // namespace tiercel::gpu
