#include "optimizer/unnesting/correlation.h"

#include "common/system.h"
#include "optimizer/support/joins.h"

namespace tiercel {
namespace {

struct CorrelationFinder {
  const ColumnSet& outer;
  ColumnSet& used;
  std::unordered_set<const PlanNode*>& nodes;
  std::unordered_set<std::uint32_t> shares;
  std::unordered_set<std::uint32_t> recursions;

  bool visit(PlanNode& node) {
    check_stack_space();
    bool correlated = false;
    for (const PlanPtr& input : node.inputs) {
      if (!visit(*input)) continue;
      correlated = true;
      if (node.as<Share>() && input == node.inputs[0]) shares.insert(node.as<Share>()->id);
    }
    if (const auto* shared = node.as<SharedScan>()) {
      correlated = shares.contains(shared->id);
    } else if (const auto* working = node.as<WorkingScan>()) {
      correlated = recursions.contains(working->id);
    } else {
      for_each_used_column(node, [&](ColumnId column) {
        if (!outer.contains(column)) return;
        used.insert(column);
        correlated = true;
      });
    }
    if (correlated) nodes.insert(&node);
    // Whichever input is correlated, so are the rounds that the step reads.
    const auto* recursion = node.as<Recursion>();
    if (correlated && recursion && recursions.insert(recursion->id).second) visit(*node.inputs[1]);
    return correlated;
  }
};

}  // namespace

Correlation::Correlation(PlanNode& join_node) {
  const ColumnSet outer = available_set(*join_node.inputs[0]);
  CorrelationFinder{outer, used_, nodes_}.visit(*join_node.inputs[1]);
}

bool Correlation::is_used_by(PlanNode& node) const {
  bool found = false;
  for_each_used_column(node, [&](ColumnId column) { found |= used_.contains(column); });
  return found;
}

PlanPtr join_with_empty_groups(PlanPtr rows, PlanPtr aggregate_node, ExprList conditions, ColumnTable& columns) {
  Join join{.kind = JoinKind::kLeft, .conditions = std::move(conditions)};
  std::vector<Assignment> defaults;
  for (AggregateOutput& output : aggregate_node->as<Aggregate>()->aggregates) {
    const ColumnId original = std::exchange(output.column, copy_column(columns, output.column));
    Value empty = empty_result(output.call);
    const ColumnId extended = empty.is_null() ? original : nullable_copy(columns, original);
    join.extensions.push_back({extended, output.column});
    if (empty.is_null()) continue;
    defaults.push_back({original, make_coalesce({columns.reference(extended), make_constant(std::move(empty))})});
  }
  PlanPtr result = make_plan(std::move(join), std::move(rows), std::move(aggregate_node));
  extract_keys(*result, columns);
  add_project(result, std::move(defaults));
  return result;
}

}  // namespace tiercel
