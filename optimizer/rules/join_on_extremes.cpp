// L semi(l < r) R      =>  L semi(l < m) Aggregate(r IS NULL; m = max(r))(R)
// L mark(keys; l < r)  =>  the same, grouped by the keys too
//
// If any value passes an inequality, the extreme does. The group of NULLs keeps a mark three-valued, and an empty
// input stays empty. A semi or an anti join with keys is left alone, because a join filter or a change of sides may
// serve it better, and a sorted build side keeps it from being quadratic.
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"
#include "plan/join_inequality.h"

namespace tiercel {
namespace {

// The join's one test besides its keys, if the rule applies to it.
ExprPtr* only_test(Join& join) {
  if (join.kind != JoinKind::kSemi && join.kind != JoinKind::kAnti && join.kind != JoinKind::kMark) return nullptr;
  if (join.mark_condition) return join.conditions.empty() ? &join.mark_condition : nullptr;
  return join.keys.empty() && join.conditions.size() == 1 ? &join.conditions.front() : nullptr;
}

void keep_extremes(PlanNode& node, ColumnTable& columns) {
  Join& join = *node.as<Join>();
  ExprPtr* test = only_test(join);
  if (test == nullptr || !is_inequality(*test)) return;
  const std::optional<JoinInequality> inequality =
      as_join_inequality(*test, available_columns(*node.inputs[0]), available_columns(*node.inputs[1]));
  if (!inequality || is_pinned(inequality->right, columns)) return;

  Aggregate extremes;
  for (JoinKey& key : join.keys) {
    extremes.groups.push_back(assign_new_column(columns, key.right));
    key.right = columns.reference(extremes.groups.back().column);
  }
  const auto& [left, comparison, right] = *inequality;
  extremes.groups.push_back(assign_new_column(columns, make_is_null(right)));
  const char* function = comparison == Comparison::kLess || comparison == Comparison::kLessEqual ? "max" : "min";
  const ColumnId extreme = columns.add(function, right->type);
  extremes.aggregates.push_back({extreme, make_aggregate(builtin_functions(), function, {right})});
  *test = make_compare(comparison, left, columns.reference(extreme));
  node.inputs[1] = make_plan(std::move(extremes), std::move(node.inputs[1]));
}

}  // namespace

void join_on_extremes(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (node->as<Join>()) keep_extremes(*node, context.columns);
  });
}

}  // namespace tiercel
