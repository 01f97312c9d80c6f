// What the operators share while a subtree is planned for the device. Planning generates every kernel and runs nothing:
// the result is a list of steps. A step owns what it reads, so device memory is freed as the steps are dropped.
#pragma once

#include "gpu/operators/chain.h"
#include "optimizer/analysis/scan_statistics.h"

namespace tiercel::gpu {

class KeySet;
class PipelineKernel;

using DeviceStep = std::function<void(Run&)>;

struct Planning {
  ColumnTable& columns;  // A copy of the plan's, to which operators add.
  const Optimizations& optimizations;
  ScanStatistics& statistics;
  Device& device;
  TestKnobs knobs;

  std::vector<DeviceStep> steps;
  std::vector<std::shared_ptr<PipelineKernel>> kernels;
  std::unordered_map<JoinFilterId, std::shared_ptr<const KeySet>> key_sets;

  // A column for any 64 bits.
  ColumnId add_word_column();
  // A column with the expression's type and facts, and no definition yet.
  ColumnId add_column_like(const ExprPtr& expression);

  bool forces_deferral() const { return knobs.defer_period != 0; }
  bool can_sieve(const Chain& chain, const ExprPtr& condition) const;
  void add_filter(ChainList& chains, const ExprPtr& condition) const;
  // What can fail is computed at once, as on the CPU, and the rest where it is first used.
  void add_assignment(ChainList& chains, const Assignment& assignment) const;
};

}  // namespace tiercel::gpu
