#include "optimizer/support/plan_editing.h"

#include "common/system.h"

namespace tiercel {
namespace {

void for_each_named_column(PlanNode& node, FunctionRef<void(ColumnId&)> visit) {
  if (auto* join = node.as<Join>()) {
    for (NullExtension& extension : join->extensions) visit(extension.input);
  } else if (auto* sort = node.as<Sort>()) {
    for (SortKey& key : sort->keys) visit(key.column);
  } else if (auto* limit = node.as<Limit>()) {
    for (ColumnId& column : limit->partition) visit(column);
  } else if (auto* top = node.as<TopN>()) {
    for (SortKey& key : top->keys) visit(key.column);
  } else if (auto* window = node.as<Window>()) {
    for (ColumnId& column : window->partition) visit(column);
    for (SortKey& key : window->order) visit(key.column);
  } else if (auto* union_all = union_of(node)) {
    for (ColumnList& columns : union_all->input_columns) {
      for (ColumnId& column : columns) visit(column);
    }
  } else if (auto* shared = node.as<SharedScan>()) {
    for (SharedColumn& column : shared->columns) visit(column.definition);
  }
}

void rename(ColumnId& column, const Renaming& renaming) {
  if (const auto found = renaming.find(column); found != renaming.end()) column = found->second;
}

}  // namespace

void for_each_expression(PlanNode& node, FunctionRef<void(ExprPtr&)> visit) {
  const auto visit_all = [&](ExprList& expressions) {
    for (ExprPtr& expression : expressions) visit(expression);
  };
  if (auto* scan = node.as<Scan>()) {
    visit_all(scan->filters);
  } else if (auto* values = node.as<Values>()) {
    for (ExprList& row : values->rows) visit_all(row);
  } else if (auto* filter = node.as<Filter>()) {
    visit_all(filter->conditions);
  } else if (auto* project = node.as<Project>()) {
    for (Assignment& assignment : project->assignments) visit(assignment.expression);
  } else if (auto* join = node.as<Join>()) {
    for (JoinKey& key : join->keys) {
      visit(key.left);
      visit(key.right);
    }
    visit_all(join->conditions);
    if (join->mark_condition) visit(join->mark_condition);
    if (join->nearest) {
      visit(join->nearest->left);
      visit(join->nearest->right);
    }
  } else if (auto* series = node.as<Series>()) {
    visit_all(series->arguments);
  } else if (auto* aggregate = node.as<Aggregate>()) {
    for (Assignment& group : aggregate->groups) visit(group.expression);
    for (AggregateOutput& output : aggregate->aggregates) {
      visit_all(output.call.arguments);
      if (output.call.filter) visit(output.call.filter);
    }
  } else if (auto* window = node.as<Window>()) {
    for (WindowOutput& output : window->outputs) for_each_expression(output.call, visit);
  }
}

void for_each_used_column(PlanNode& node, FunctionRef<void(ColumnId)> visit) {
  if (node.as<Values>()) return;
  for_each_expression(node, [&](ExprPtr& expression) { for_each_column(*expression, visit); });
  for_each_named_column(node, [&](ColumnId& column) { visit(column); });
}

void for_each_defined_column(PlanNode& node, FunctionRef<void(ColumnId&)> visit) {
  if (auto* scan = node.as<Scan>()) {
    for (ScanColumn& column : scan->columns) visit(column.column);
  } else if (auto* values = node.as<Values>()) {
    for (ColumnId& column : values->columns) visit(column);
  } else if (auto* project = node.as<Project>()) {
    for (Assignment& assignment : project->assignments) visit(assignment.column);
  } else if (auto* join = node.as<Join>()) {
    for (NullExtension& extension : join->extensions) visit(extension.output);
    if (join->kind == JoinKind::kMark) visit(join->mark);
  } else if (auto* series = node.as<Series>()) {
    visit(series->column);
  } else if (auto* aggregate = node.as<Aggregate>()) {
    for (Assignment& group : aggregate->groups) visit(group.column);
    for (AggregateOutput& output : aggregate->aggregates) visit(output.column);
  } else if (auto* window = node.as<Window>()) {
    for (WindowOutput& output : window->outputs) visit(output.column);
  } else if (auto* union_all = union_of(node)) {
    for (ColumnId& column : union_all->columns) visit(column);
  } else if (auto* shared = node.as<SharedScan>()) {
    for (SharedColumn& column : shared->columns) visit(column.column);
  } else if (auto* working = node.as<WorkingScan>()) {
    for (ColumnId& column : working->columns) visit(column);
  }
}

bool has_pinned_expression(PlanNode& node, const ColumnTable& columns) {
  bool pinned = false;
  for_each_expression(node, [&](ExprPtr& expression) { pinned = pinned || is_pinned(expression, columns); });
  return pinned;
}

bool passes_columns(const PlanNode& node, std::size_t input) {
  if (node.as<Aggregate>() || node.as<UnionAll>() || node.as<Recursion>()) return false;
  if (node.as<Share>()) return input == 1;
  const auto* join = node.as<Join>();
  if (!join || join->kind == JoinKind::kInner) return true;
  if (join->kind == JoinKind::kFull) return false;
  const bool keeps_right =
      join->kind == JoinKind::kRight || join->kind == JoinKind::kRightSemi || join->kind == JoinKind::kRightAnti;
  return keeps_right == (input == 1);
}

ColumnSet available_set(const PlanNode& node) { return ColumnSet(available_columns(node)); }

void for_each_node(PlanPtr& root, FunctionRef<void(PlanPtr&)> visit) {
  check_stack_space();
  for (PlanPtr& input : root->inputs) for_each_node(input, visit);
  visit(root);
}

ExprPtr renamed(const ExprPtr& expression, const Renaming& renaming) {
  return transform(expression, [&](const ExprPtr& part) {
    const auto found = is_column(part) ? renaming.find(part->column) : renaming.end();
    return found == renaming.end() ? part : make_column(found->second, part->type);
  });
}

void rename_used_columns(PlanNode& node, const Renaming& renaming) {
  if (renaming.empty() || node.as<Values>()) return;
  for_each_expression(node, [&](ExprPtr& expression) { expression = renamed(expression, renaming); });
  for_each_named_column(node, [&](ColumnId& column) { rename(column, renaming); });
}

void rename_columns(PlanPtr& root, const Renaming& renaming) {
  for_each_node(root, [&](PlanPtr& node) {
    rename_used_columns(*node, renaming);
    for_each_defined_column(*node, [&](ColumnId& column) { rename(column, renaming); });
  });
}

ColumnId copy_column(ColumnTable& columns, ColumnId original) {
  const ColumnId copy = columns.add(columns[original].name, columns[original].type);
  columns[copy].facts = columns[original].facts;
  return copy;
}

ColumnId nullable_copy(ColumnTable& columns, ColumnId original) {
  const ColumnId copy = copy_column(columns, original);
  columns[copy].facts.nullable = true;
  return copy;
}

Assignment assign_new_column(ColumnTable& columns, ExprPtr expression) {
  const ColumnId column =
      columns.add(to_sql(*expression, [&](ColumnId used) { return columns[used].name; }), expression->type);
  columns[column].facts = derive_facts(*expression, columns);
  return {column, std::move(expression)};
}

Substitution substitution_of(const std::vector<Assignment>& assignments) {
  Substitution substitution;
  for (const Assignment& assignment : assignments) substitution.emplace(assignment.column, assignment.expression);
  return substitution;
}

void add_filter(PlanPtr& node, ExprList conditions) {
  if (!conditions.empty()) node = make_plan(Filter{std::move(conditions)}, std::move(node));
}

void add_project(PlanPtr& node, std::vector<Assignment> assignments) {
  if (!assignments.empty()) node = make_plan(Project{std::move(assignments)}, std::move(node));
}

void replace_with_input(PlanPtr& node, std::size_t input) {
  PlanPtr kept = std::move(node->inputs[input]);
  node = std::move(kept);
}

}  // namespace tiercel
