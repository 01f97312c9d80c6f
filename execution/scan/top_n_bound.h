// What a running top-N tells the scan that feeds it: a value of its first key that enough rows have reached already.
// Rows beyond it cannot matter. Those that equal it still can. All workers of the pipeline share one.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "execution/query_context.h"
#include "plan/plan.h"

namespace tiercel {

class TopNBound {
 public:
  // Null unless the first key of the TopN node comes unchanged from the scan of its own pipeline.
  static std::shared_ptr<TopNBound> make(const PlanNode& node, const QueryContext& context);

  TopNBound(const PlanNode& scan_node, ScanColumn column, const TopN& top_n, const QueryContext& context);

  const PlanNode& scan_node() const { return scan_node_; }
  ScanColumn column() const { return column_; }
  // Whether the best rows are the last, and the order in which the rows arrive cannot change the result.
  bool prefers_last_rows() const;

  // `bound` holds one value of the key. One that is looser than an earlier one changes nothing.
  void tighten(const Vector& bound, Arena& scratch);
  // Nothing until there is a bound.
  std::optional<ColumnFilter> filter() const;

 private:
  const PlanNode& scan_node_;
  ScanColumn column_;
  const TopN& top_n_;
  const QueryContext& context_;
  mutable std::mutex mutex_;
  std::optional<ColumnFilter> filter_;  // Guarded by mutex_. Always a range.
};

}  // namespace tiercel
