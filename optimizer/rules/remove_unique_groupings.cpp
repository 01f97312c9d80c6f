// Aggregate(groups, aggregates)  =>  Project,  when the groups are proven to have one row each
#include "optimizer/analysis/dependencies.h"
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

// The call's result for a single row, or null if that is not known here.
ExprPtr result_of_one_row(const AggregateCall& call) {
  if (call.filter) return nullptr;
  const std::string_view name = function_name(call);
  const auto bigint = [](std::int64_t value) { return make_constant(Value::bigint(value)); };
  if (name == "count_star") return bigint(1);
  if (name == "count") return make_case({make_is_null(call.arguments[0]), bigint(0), bigint(1)});
  if (name == "sum" || name == "min" || name == "max" || name == "any_value") {
    return make_cast(call.arguments[0], call.type);
  }
  return nullptr;
}

void remove_if_unique(PlanPtr& node, ScanStatistics& statistics) {
  const Aggregate& aggregate = *node->as<Aggregate>();
  ColumnList keys;
  for (const Assignment& group : aggregate.groups) {
    if (const auto column = key_column(group.expression)) keys.push_back(*column);
  }
  if (keys.empty() || !Dependencies(*node->inputs[0], statistics).is_unique(keys)) return;
  std::vector<Assignment> assignments = aggregate.groups;
  for (const auto& [column, call] : aggregate.aggregates) {
    assignments.push_back({column, result_of_one_row(call)});
    if (!assignments.back().expression) return;
  }
  node->operation = Project{std::move(assignments)};
}

}  // namespace

void remove_unique_groupings(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (node->as<Aggregate>()) remove_if_unique(node, context.statistics);
  });
}

}  // namespace tiercel
