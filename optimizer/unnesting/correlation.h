// What both ways of removing a dependent join need.
#pragma once

#include <unordered_set>

#include "optimizer/support/plan_editing.h"

namespace tiercel {

// How the right input of a join depends on its left.
class Correlation {
 public:
  explicit Correlation(PlanNode& join_node);

  // The columns of the left input that the right one uses.
  const ColumnSet& columns() const { return used_; }
  // Whether the rows of a node of the right input depend on them.
  bool affects(const PlanNode& node) const { return nodes_.contains(&node); }
  // Whether the node itself uses them.
  bool is_used_by(PlanNode& node) const;

 private:
  ColumnSet used_;
  std::unordered_set<const PlanNode*> nodes_;
};

// Left-joins `rows` with an aggregate that had no groups as written, on `conditions`. A row without a match gets what
// the aggregate yields for no rows, such as a count of 0, under the aggregate's original column ids.
PlanPtr join_with_empty_groups(PlanPtr rows, PlanPtr aggregate_node, ExprList conditions, ColumnTable& columns);

}  // namespace tiercel
