// Aggregate(groups: a)  =>  Aggregate(groups: key(a); a := any_value(a)),  and Sort(a)  =>  Sort(key(a))
// for the values whose bytes do not tell whether they are equal. The builders have done the same for comparisons.
#include "expression/comparison_key.h"
#include "functions/aggregate/aggregate_function.h"
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

void group_by_keys(Aggregate& aggregate, ColumnTable& columns) {
  for (AggregateOutput& output : aggregate.aggregates) {
    AggregateCall& call = output.call;
    if (call.distinct && call.function->zero_if_empty) call.arguments[0] = comparison_key(call.arguments[0]);
  }
  for (Assignment& group : aggregate.groups) {
    if (!needs_comparison_key(group.expression->type)) continue;
    aggregate.aggregates.push_back(
        {group.column, make_aggregate(builtin_functions(), "any_value", {group.expression})});
    group = assign_new_column(columns, comparison_key(group.expression));
  }
}

void order_by_keys(PlanNode& node, ColumnTable& columns) {
  std::vector<Assignment> keys;
  const auto replace = [&](ColumnId& column) {
    if (!needs_comparison_key(columns[column].type)) return;
    column = keys.emplace_back(assign_new_column(columns, comparison_key(columns.reference(column)))).column;
  };
  if (auto* sort = node.as<Sort>()) {
    for (SortKey& key : sort->keys) replace(key.column);
  } else if (auto* window = node.as<Window>()) {
    for (ColumnId& column : window->partition) replace(column);
    for (SortKey& key : window->order) replace(key.column);
  }
  if (!keys.empty()) add_project(node.inputs[0], std::move(keys));
}

}  // namespace

void compare_by_keys(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (auto* aggregate = node->as<Aggregate>()) group_by_keys(*aggregate, context.plan.columns);
    order_by_keys(*node, context.plan.columns);
  });
}

}  // namespace tiercel
