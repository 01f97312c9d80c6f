// Project(b := a)                  =>  nothing, with a in place of b everywhere
// Aggregate(f(b))(Project(b := e)) =>  Aggregate(f(e))
// The first lets other rules see through subqueries and views, and the second lets them see the join below a grouping.
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

void remove_aliases(PlanPtr& node, Renaming& renaming) {
  std::vector<Assignment>& assignments = node->as<Project>()->assignments;
  std::erase_if(assignments, [&](const Assignment& assignment) {
    if (is_column(assignment.expression)) renaming.emplace(assignment.column, assignment.expression->column);
    return is_column(assignment.expression);
  });
  if (assignments.empty()) replace_with_input(node);
}

void absorb_projections(PlanNode& aggregate_node) {
  while (const auto* project = aggregate_node.inputs[0]->as<Project>()) {
    const Substitution substitution = substitution_of(project->assignments);
    bool possible = true;
    for_each_expression(aggregate_node, [&](ExprPtr& used) { possible &= can_substitute(used, substitution); });
    if (!possible) return;
    for_each_expression(aggregate_node, [&](ExprPtr& used) { used = substitute(used, substitution); });
    replace_with_input(aggregate_node.inputs[0]);
  }
}

}  // namespace

void inline_projections(OptimizerContext& context) {
  Renaming renaming;
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    rename_used_columns(*node, renaming);
    if (node->as<Project>()) {
      remove_aliases(node, renaming);
    } else if (node->as<Aggregate>()) {
      absorb_projections(*node);
    }
  });
  for (ColumnId& column : context.plan.result) {
    if (const auto found = renaming.find(column); found != renaming.end()) column = found->second;
  }
}

}  // namespace tiercel
