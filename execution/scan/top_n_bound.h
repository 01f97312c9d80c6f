// What a running top-N tells the scan that feeds it: a value of its first key that enough rows have reached already.
// Rows beyond it cannot matter. Those that equal it still can. All workers of the pipeline share one, and the bound of
// any of them holds for all.
#pragma once

#include <memory>
#include <mutex>

#include "execution/scan/scan_conditions.h"

namespace tiercel {

class TopNBound {
 public:
  // Null unless the scan of its own pipeline can compute the first key of the TopN node.
  static std::shared_ptr<TopNBound> make(const PlanNode& node, const QueryContext& context);

  // `key` is the first key, in terms of the scan's columns.
  TopNBound(const PlanNode& scan_node, ExprPtr key, const TopN& top_n, const QueryContext& context);

  const PlanNode& scan_node() const { return scan_node_; }
  // Sorts the scan's morsels by the best key that each may have, so that the bound soon rules the rest out.
  void put_best_first(MorselReader& reader, std::vector<std::size_t>& morsels);
  // Where the morsel that was read at this turn lies among the rows. That settles ties, as it does in a sort.
  std::size_t place_of(std::size_t sequence) const { return sequence < places_.size() ? places_[sequence] : sequence; }

  // `bound` holds one value of the key.
  void set(const Vector& bound, Arena& scratch);
  // It has neither a filter nor an expression until there is a bound.
  ScanCondition condition() const;

 private:
  const PlanNode& scan_node_;
  ExprPtr key_;
  const TopN& top_n_;
  const QueryContext& context_;
  std::vector<std::size_t> places_;  // Set before any worker starts.
  mutable std::mutex mutex_;
  ScanCondition condition_;  // Guarded by mutex_.
};

}  // namespace tiercel
