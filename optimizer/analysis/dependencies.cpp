#include "optimizer/analysis/dependencies.h"

#include <algorithm>

#include "common/system.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

bool contains_all(const ColumnSet& set, const ColumnList& columns) {
  return std::ranges::all_of(columns, [&](ColumnId column) { return set.contains(column); });
}

}  // namespace

Dependencies::Dependencies(PlanNode& node, ScanStatistics& statistics) : statistics_(statistics) { add(node); }

ColumnSet Dependencies::closure(ColumnSet columns) const {
  for (bool grew = true; grew;) {
    grew = false;
    for (const Dependency& dependency : dependencies_) {
      if (!contains_all(columns, dependency.from)) continue;
      for (const ColumnId column : dependency.to) grew |= columns.insert(column);
    }
  }
  return columns;
}

bool Dependencies::is_unique(const ColumnList& columns) const {
  const ColumnSet fixed = closure(ColumnSet(columns));
  return std::ranges::all_of(relations_, [&](const Relation& relation) {
    return std::ranges::any_of(relation.keys, [&](const ColumnList& key) { return contains_all(fixed, key); });
  });
}

void Dependencies::add(PlanNode& node) {
  check_stack_space();
  if (node.as<Scan>()) {
    add_scan(node);
  } else if (node.as<Join>()) {
    add_join(node);
  } else if (const auto* filter = node.as<Filter>()) {
    add(*node.inputs[0]);
    add_conditions(filter->conditions);
  } else if (const auto* project = node.as<Project>()) {
    add(*node.inputs[0]);
    for (const auto& [column, expression] : project->assignments) {
      if (is_volatile(*expression)) continue;
      dependencies_.push_back({columns_of(expression), {column}});
      if (const auto source = key_column(expression)) dependencies_.push_back({{column}, {*source}});
    }
  } else if (const auto* aggregate = node.as<Aggregate>()) {
    ColumnList groups;
    for (const Assignment& group : aggregate->groups) groups.push_back(group.column);
    add_relation(node, {groups});
  } else if (const auto* limit = node.as<Limit>(); limit && limit->count && *limit->count <= 1) {
    add_relation(node, {limit->partition});
  } else if (const auto* values = node.as<Values>(); values && values->rows.size() <= 1) {
    add_relation(node, {ColumnList{}});
  } else if (node.inputs.empty() || node.as<Series>() || union_of(node)) {
    add_relation(node, {});
  } else {
    add(*node.inputs.back());
  }
}

void Dependencies::add_scan(PlanNode& node) {
  const Scan& scan = *node.as<Scan>();
  constexpr std::size_t kMaxKeys = 8;  // Each key lists all columns, so a wide table must not have one for each.
  std::vector<ColumnList> keys;
  for (const ScanColumn& column : scan.columns) {
    if (keys.size() < kMaxKeys && statistics_.of(scan, column).unique) keys.push_back({column.column});
  }
  for (const std::vector<std::size_t>& declared : scan.source->composite_keys()) {
    ColumnList key;
    for (const std::size_t source_index : declared) {
      const auto column = std::ranges::find(scan.columns, source_index, &ScanColumn::source_index);
      if (column != scan.columns.end() && !statistics_.of(scan, *column).facts.nullable) key.push_back(column->column);
    }
    if (keys.size() < kMaxKeys && key.size() == declared.size()) keys.push_back(std::move(key));
  }
  add_relation(node, std::move(keys));
  add_conditions(scan.filters);
}

void Dependencies::add_join(PlanNode& node) {
  const Join& join = *node.as<Join>();
  if (join.dependent || join.kind == JoinKind::kFull) return add_relation(node, {});
  if (join.kind == JoinKind::kInner) {
    add(*node.inputs[0]);
    add(*node.inputs[1]);
    for (const JoinKey& key : join.keys) add_equality(key.left, key.right);
    return add_conditions(join.conditions);
  }
  const std::size_t kept = passes_columns(node, 0) ? 0 : 1;
  add(*node.inputs[kept]);
  if (join.kind != JoinKind::kLeft && join.kind != JoinKind::kRight) return;
  if (!matches_at_most_once(node, 1 - kept, statistics_)) relations_.emplace_back();
}

void Dependencies::add_relation(PlanNode& node, std::vector<ColumnList> keys) {
  for (const ColumnList& key : keys) dependencies_.push_back({key, available_columns(node)});
  relations_.push_back({std::move(keys)});
}

void Dependencies::add_conditions(const ExprList& conditions) {
  for (const ExprPtr& condition : conditions) {
    if (is_comparison(condition, Comparison::kEqual)) add_equality(condition->arguments[0], condition->arguments[1]);
  }
}

void Dependencies::add_equality(const ExprPtr& one, const ExprPtr& other) {
  if (!equal_means_identical(one->type) || is_volatile(*one) || is_volatile(*other)) return;
  if (const auto column = key_column(one)) dependencies_.push_back({columns_of(other), {*column}});
  if (const auto column = key_column(other)) dependencies_.push_back({columns_of(one), {*column}});
}

bool matches_at_most_once(PlanNode& join_node, std::size_t input, ScanStatistics& statistics) {
  ColumnList fixed;
  for (const JoinKey& key : join_node.as<Join>()->keys) {
    if (const auto column = key_column(input == 0 ? key.left : key.right)) fixed.push_back(*column);
  }
  return Dependencies(*join_node.inputs[input], statistics).is_unique(fixed);
}

bool yields_one_row(const PlanNode& node) {
  const PlanNode* base = &node;
  while (base->as<Project>() || base->as<Sort>()) base = base->inputs[0].get();
  if (const auto* values = base->as<Values>()) return values->rows.size() == 1;
  const auto* aggregate = base->as<Aggregate>();
  return aggregate && aggregate->groups.empty();
}

}  // namespace tiercel
