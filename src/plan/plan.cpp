#include "plan/plan.h"

#include <utility>
#include "common/system.h"

namespace tiercel {
namespace {

void append_columns(const PlanNode& node, ColumnList& columns);

void append_join_columns(const Join& join, const PlanNode& node, ColumnList& columns) {
  const JoinKind kind = join.kind;
  if (kind == JoinKind::kInner || kind == JoinKind::kLeft || kind == JoinKind::kSemi || kind == JoinKind::kAnti ||
      kind == JoinKind::kMark || kind == JoinKind::kSingle || kind == JoinKind::kAsOf) {
    append_columns(*node.inputs[0], columns);
  }
  if (kind == JoinKind::kInner || kind == JoinKind::kRight || kind == JoinKind::kRightSemi ||
      kind == JoinKind::kRightAnti) {
    append_columns(*node.inputs[1], columns);
  }
  for (const NullExtension& extension : join.extensions) columns.push_back(extension.output);
  if (kind == JoinKind::kMark) columns.push_back(join.mark);
}

void append_columns(const PlanNode& node, ColumnList& columns) {
  check_stack_space();
  if (const auto* scan = node.as<Scan>()) {
    for (const ScanColumn& column : scan->columns) columns.push_back(column.column);
  } else if (const auto* values = node.as<Values>()) {
    columns.insert(columns.end(), values->columns.begin(), values->columns.end());
  } else if (const auto* project = node.as<Project>()) {
    append_columns(*node.inputs[0], columns);
    for (const Assignment& assignment : project->assignments) columns.push_back(assignment.column);
  } else if (const auto* join = node.as<Join>()) {
    append_join_columns(*join, node, columns);
  } else if (const auto* aggregate = node.as<Aggregate>()) {
    for (const Assignment& group : aggregate->groups) columns.push_back(group.column);
    for (const AggregateOutput& output : aggregate->aggregates) columns.push_back(output.column);
  } else if (const auto* window = node.as<Window>()) {
    append_columns(*node.inputs[0], columns);
    for (const WindowOutput& output : window->outputs) columns.push_back(output.column);
  } else if (const auto* series = node.as<Series>()) {
    append_columns(*node.inputs[0], columns);
    columns.push_back(series->column);
  } else if (const auto* union_all = node.as<UnionAll>()) {
    columns.insert(columns.end(), union_all->columns.begin(), union_all->columns.end());
  } else if (const auto* shared = node.as<SharedScan>()) {
    for (const SharedColumn& column : shared->columns) columns.push_back(column.column);
  } else if (const auto* recursion = node.as<Recursion>()) {
    columns.insert(columns.end(), recursion->rounds.columns.begin(), recursion->rounds.columns.end());
  } else if (const auto* working = node.as<WorkingScan>()) {
    columns.insert(columns.end(), working->columns.begin(), working->columns.end());
  } else {
    append_columns(*node.inputs.back(), columns);
  }
}

}  // namespace

// A deep plan must not overflow the stack while it is destroyed, and memory may have run out. So the walk goes down
// each last input, and leaves the way back up in the place that it took the input from.
PlanNode::~PlanNode() {
  for (PlanPtr& input : inputs) {
    PlanPtr node = std::move(input);
    PlanPtr parent;
    while (node || parent) {
      if (!node) {
        node = std::move(parent);
        parent = std::move(node->inputs.back());
        node->inputs.pop_back();
      } else if (node->inputs.empty()) {
        node.reset();
      } else {
        PlanPtr child = std::exchange(node->inputs.back(), std::move(parent));
        parent = std::exchange(node, std::move(child));
      }
    }
  }
}

PlanPtr make_plan(PlanNode::Operation operation, PlanPtr first_input, PlanPtr second_input) {
  auto node = std::make_unique<PlanNode>();
  node->operation = std::move(operation);
  if (first_input) node->inputs.push_back(std::move(first_input));
  if (second_input) node->inputs.push_back(std::move(second_input));
  return node;
}

UnionAll* union_of(PlanNode& node) {
  auto* recursion = node.as<Recursion>();
  return recursion ? &recursion->rounds : node.as<UnionAll>();
}

ColumnList available_columns(const PlanNode& node) {
  ColumnList columns;
  append_columns(node, columns);
  return columns;
}

}  // namespace tiercel
