// Plain aggregates take one pass over the input. Each DISTINCT argument takes another, through a grouping by the keys
// and that argument, into the same table.
#include "gpu/operators/grouping.h"

#include <algorithm>

#include "functions/aggregate/aggregate_function.h"
#include "gpu/codegen/expressions.h"
#include "gpu/operators/group_table.h"
#include "optimizer/analysis/dependencies.h"

namespace tiercel::gpu {
namespace {

struct DistinctPass {
  ExprPtr argument;
  ColumnId column;  // The argument, as the first grouping yields it.
};

// Which row any_value picks depends on their order, unless the keys leave no choice.
void check_any_values(const PlanNode& node, ScanStatistics& statistics) {
  const Aggregate& aggregate = *node.as<Aggregate>();
  std::optional<ColumnSet> determined;
  for (const auto& [column, call] : aggregate.aggregates) {
    if (function_name(call) != "any_value") continue;
    if (!determined) {
      ColumnSet keys;
      for (const Assignment& group : aggregate.groups) {
        const std::optional<ColumnId> key = key_column(group.expression);
        if (key && equal_means_identical(group.expression->type)) keys.insert(*key);
      }
      determined = Dependencies(*node.inputs[0], statistics).closure(keys);
    }
    if (call.filter || !uses_only(call.arguments[0], *determined)) throw NotOnDevice("an any_value that has a choice");
  }
}

// From 1.
std::size_t pass_of(Planning& planning, std::vector<DistinctPass>& passes, const ExprPtr& argument) {
  const auto known = std::ranges::find_if(
      passes, [&](const DistinctPass& pass) { return same_expression(*pass.argument, *argument); });
  if (known != passes.end()) return static_cast<std::size_t>(known - passes.begin()) + 1;
  passes.push_back({argument, planning.add_column_like(argument)});
  return passes.size();
}

void plan_distinct_pass(Planning& planning, GroupTable& table, const ChainList& input, ExprList keys,
                        const DistinctPass& pass, std::size_t pass_number, double input_rows) {
  ColumnList columns;
  ExprList references;
  for (const ExprPtr& key : keys)
    references.push_back(planning.columns.reference(columns.emplace_back(planning.add_column_like(key))));
  columns.push_back(pass.column);
  keys.push_back(pass.argument);
  const auto values =
      std::make_shared<GroupTable>(planning, columns, GroupStates(planning.columns, false),
                                   std::vector<GroupTable::Output>(), GroupEstimates{input_rows, input_rows});
  values->plan_input(planning, input, keys, 0);
  table.plan_input(planning, {values->read()}, references, pass_number);
}

}  // namespace

void check_grouping(const PlanNode& node, const ColumnTable& columns, ScanStatistics& statistics) {
  const Aggregate& aggregate = *node.as<Aggregate>();
  for (const Assignment& group : aggregate.groups) {
    form_of(columns[group.column].type, columns[group.column].facts);
    examine(group.expression, columns, false);
  }
  GroupStates states(columns, false);
  for (const auto& [column, call] : aggregate.aggregates) {
    const ExprPtr argument = filtered_argument(call);
    if (argument) examine(argument, columns, false);
    states.add(call, {argument}, columns[column].facts);
  }
  check_any_values(node, statistics);
}

Chain plan_grouping(Planning& planning, const PlanNode& node, const ChainList& input) {
  const Aggregate& aggregate = *node.as<Aggregate>();
  Int128 max_rows = 0;
  for (const Chain& chain : input) max_rows += chain.max_rows;

  GroupStates states(planning.columns, aggregate.groups.empty());
  std::vector<GroupTable::Output> outputs;
  std::vector<DistinctPass> passes;
  bool has_plain_pass = aggregate.aggregates.empty();
  for (const auto& [column, call] : aggregate.aggregates) {
    AggregateInput fed = {.argument = filtered_argument(call), .max_rows = max_rows};
    if (call.distinct && fed.argument && !call.function->ignores_duplicates) {
      fed.pass = pass_of(planning, passes, fed.argument);
      fed.argument = planning.columns.reference(passes[fed.pass - 1].column);
    }
    has_plain_pass |= fed.pass == 0;
    outputs.push_back({column, states.add(call, fed, planning.columns[column].facts)});
  }

  ColumnList key_columns;
  ExprList keys;
  for (const auto& [column, expression] : aggregate.groups) {
    key_columns.push_back(column);
    keys.push_back(expression);
  }
  const double input_rows = node.inputs[0]->estimated_rows;
  const auto table = std::make_shared<GroupTable>(planning, key_columns, std::move(states), std::move(outputs),
                                                  GroupEstimates{input_rows, node.estimated_rows});
  if (has_plain_pass) table->plan_input(planning, input, keys, 0);
  for (std::size_t i = 0; i < passes.size(); ++i)
    plan_distinct_pass(planning, *table, input, keys, passes[i], i + 1, input_rows);
  return table->read();
}

}  // namespace tiercel::gpu
