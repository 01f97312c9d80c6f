// Estimates rows and distinct values. Nothing here is proven, so it may steer a choice but never allow a rewrite.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "expression/evaluator.h"
#include "optimizer/analysis/sampling.h"
#include "optimizer/analysis/scan_statistics.h"

namespace tiercel {

struct ColumnEstimate {
  // The number of values that the column draws from. A filter on other columns thins the rows and leaves this alone,
  // which is what makes a filtered dimension thin out the table that it is joined with.
  double domain = 1;
  // How many of those occur in the output of the node that defines the column.
  double distinct = 1;
  bool guessed = true;      // The source has no distinct count, so these are only upper bounds.
  bool aggregated = false;  // The result of an aggregate function.
};

class Estimator {
 public:
  static constexpr double kMaxRows = 1e30;

  Estimator(const EvaluationContext& context, ScanStatistics& statistics)
      : context_(context), statistics_(statistics) {}

  // Sets estimated_rows, to at least 1, on the nodes of the tree that have none yet.
  void estimate(PlanNode& node);
  // Estimates the NULL-extended columns of a join whose inputs are estimated.
  void extend_columns(const Join& join);
  void copy_estimate(ColumnId from, ColumnId to) { entry(to) = of(from); }
  // For the scans of a share, which may be estimated before the Share node is.
  void set_shared_rows(const Share& share, double rows) { shared_rows_[share.id] = rows; }

  // These need the nodes that define the columns to be estimated.
  ColumnEstimate of(ColumnId column) const;
  ColumnEstimate of(const ExprPtr& expression) const;
  double selectivity(const ExprPtr& condition) const;
  // Of a condition between inputs that applies together with the `earlier` ones.
  double selectivity(const ExprPtr& condition, std::span<const ExprPtr> earlier) const;
  double group_count(const std::vector<Assignment>& groups, double input_rows) const;
  // Whether a left row has so many candidates that a semi or an anti join must stop at its first match. It can do so
  // only while it builds on the right.
  bool must_stop_at_first_match(const Join& join, double right_rows) const;
  // For an inner join, or one that keeps its left rows.
  double rows_per_left_row(const Join& join, double right_rows) const;
  // The share of a probe side's rows whose key occurs in a build side of that many rows.
  double matching_share(const ExprPtr& probe_key, const ExprPtr& build_key, double build_rows) const;

 private:
  double estimate_operation(PlanNode& node);
  double estimate_scan(const Scan& scan);
  double estimate_join(const PlanNode& node);
  double estimate_aggregate(const Aggregate& aggregate, double input_rows);
  void estimate_window(const Window& window, double rows);
  double estimate_union(const PlanNode& node);
  double filter_scan(const Scan& scan);
  double sampled_selectivity(const ExprPtr& filter, std::size_t hits, std::size_t sampled_rows) const;
  void narrow_correlated_columns(const Scan& scan, const SampleCounts& counts);
  double conjunction_selectivity(const ExprList& conditions) const;
  double range_selectivity(ColumnId column, const IntegerRange& passing) const;
  double comparison_selectivity(const ExprPtr& condition) const;
  double matches_per_row(const Join& join, double other_rows) const;
  double matched_share(const Join& join, std::size_t input, double other_rows) const;
  ColumnEstimate& entry(ColumnId column);

  EvaluationContext context_;
  ScanStatistics& statistics_;
  std::vector<ColumnEstimate> estimates_;
  std::unordered_map<std::uint32_t, double> shared_rows_;
};

// The number of values from which both sides of an equality draw.
double common_domain(const ColumnEstimate& a, const ColumnEstimate& b);

}  // namespace tiercel
