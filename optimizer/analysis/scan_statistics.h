#pragma once

#include <unordered_map>

#include "plan/plan.h"

namespace tiercel {

// The statistics of scanned columns, asked of their source once for each plan.
class ScanStatistics {
 public:
  const ColumnStatistics& of(const Scan& scan, const ScanColumn& column) {
    auto found = known_.find(column.column);
    if (found == known_.end())
      found = known_.emplace(column.column, scan.source->statistics(column.source_index)).first;
    return found->second;
  }
  // After its source has been replaced.
  void forget(const Scan& scan) {
    for (const ScanColumn& column : scan.columns) known_.erase(column.column);
  }

 private:
  std::unordered_map<ColumnId, ColumnStatistics> known_;
};

}  // namespace tiercel
