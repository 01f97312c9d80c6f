// Where a set of keys can be tested in place of the column that it is meant for.
#pragma once

#include "plan/plan.h"

namespace tiercel {

// A join filter that is expected to pass more than this share of the rows is not worth testing.
inline constexpr double kMaxUsefulFilterShare = 0.8;

struct FilterTarget {
  PlanNode* scan;
  ColumnId column;
  std::vector<PlanNode*> groupings;  // The aggregates between the scan and the top.
  double fewest_rows;  // The least estimate of a node on the way, which bounds the column's values at the top.
};

// The scanned columns for which dropping the rows with some value drops only rows of `node` with that value in
// `column`.
std::vector<FilterTarget> filter_targets(PlanNode& node, ColumnId column);

}  // namespace tiercel
