// Removes a dependent join by lifting the conditions that use outer columns into the join itself:
//
//   L depjoin Filter(p)(R)                     =>  L join(p) R
//   L depjoin Aggregate(G)(Filter(l = r)(R))   =>  L join(l = r) Aggregate(G, r)(R)
//
// What lay above such a condition then runs on rows that no outer row asks for, so it must not be able to fail.
// Whatever does not fit is left to join_domains().
#include <algorithm>

#include "common/system.h"
#include "optimizer/analysis/dependencies.h"
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"
#include "optimizer/unnesting/correlation.h"

namespace tiercel {
namespace {

class ConditionLifter {
 public:
  ConditionLifter(PlanNode& join_node, ColumnTable& columns) : correlation_(join_node), columns_(columns) {}

  bool affects(const PlanNode& node) const { return correlation_.affects(node); }

  // `grouped` says that the conditions must also pass an aggregate.
  bool can_lift(PlanNode& node, bool grouped) const {
    check_stack_space();
    if (!affects(node)) return true;
    const auto* join = node.as<Join>();
    if (const ExprList* conditions = liftable_conditions(node)) {
      return can_lift(*conditions, node, grouped) &&
             std::ranges::all_of(node.inputs, [&](const PlanPtr& input) { return can_lift(*input, grouped); });
    }
    if (const auto* aggregate = node.as<Aggregate>()) return !aggregate->groups.empty() && can_lift_into_groups(node);
    if (!is_transparent(node)) return false;
    if (join) {
      const bool keeps_left = passes_columns(node, 0) && join->kind != JoinKind::kSingle;
      return keeps_left && !affects(*node.inputs[1]) && can_lift(*node.inputs[0], grouped);
    }
    return (node.as<Project>() || node.as<Sort>()) && can_lift(*node.inputs[0], grouped);
  }

  bool can_lift_into_groups(PlanNode& aggregate_node) const {
    return is_transparent(aggregate_node) && can_lift(*aggregate_node.inputs[0], true);
  }

  // Takes the correlated conditions out of the tree, lowest first, in terms of the columns available at its top.
  ExprList lift(PlanPtr& node) {
    check_stack_space();
    ExprList lifted;
    if (!affects(*node)) return lifted;
    for (PlanPtr& input : node->inputs) {
      const ExprList below = lift(input);
      lifted.insert(lifted.end(), below.begin(), below.end());
    }
    if (auto* aggregate = node->as<Aggregate>()) {
      for (ExprPtr& condition : lifted) condition = group_by_inner_side(condition, *aggregate);
    } else if (ExprList* conditions = liftable_conditions(*node)) {
      for (ExprPtr& condition : std::exchange(*conditions, {})) {
        (is_correlated(condition) ? lifted : *conditions).push_back(std::move(condition));
      }
      if (node->as<Filter>() && conditions->empty()) replace_with_input(node);
    }
    return lifted;
  }

 private:
  static ExprList* liftable_conditions(PlanNode& node) {
    if (auto* filter = node.as<Filter>()) return &filter->conditions;
    auto* join = node.as<Join>();
    return join && join->kind == JoinKind::kInner && !join->dependent ? &join->conditions : nullptr;
  }

  bool is_correlated(const ExprPtr& expression) const { return uses_any(expression, correlation_.columns()); }
  bool is_outer(const ExprPtr& expression) const { return uses_only(expression, correlation_.columns()); }
  bool is_transparent(PlanNode& node) const {
    return !correlation_.is_used_by(node) && !has_pinned_expression(node, columns_);
  }

  // The operand of `outer = inner` that can become a group.
  std::optional<std::size_t> inner_side(const ExprPtr& condition) const {
    if (!is_comparison(condition, Comparison::kEqual) && !is_comparison(condition, Comparison::kNotDistinct)) return {};
    for (std::size_t side = 0; side < 2; ++side) {
      const ExprPtr& inner = condition->arguments[side];
      if (is_outer(condition->arguments[1 - side]) && !is_correlated(inner) && !is_pinned(inner, columns_)) return side;
    }
    return {};
  }

  bool can_lift(const ExprList& conditions, const PlanNode& node, bool grouped) const {
    bool guarded = std::ranges::any_of(node.inputs, [&](const PlanPtr& input) { return affects(*input); });
    for (const ExprPtr& condition : conditions) {
      if (!is_correlated(condition)) {
        if (guarded && is_pinned(condition, columns_)) return false;
        continue;
      }
      if (is_volatile(*condition) || (grouped && !is_outer(condition) && !inner_side(condition))) return false;
      guarded = true;
    }
    return true;
  }

  ExprPtr group_by_inner_side(const ExprPtr& condition, Aggregate& aggregate) {
    if (is_outer(condition)) return condition;
    ExprList sides = condition->arguments;
    ExprPtr& inner = sides[inner_side(condition).value()];
    aggregate.groups.push_back(assign_new_column(columns_, inner));
    inner = columns_.reference(aggregate.groups.back().column);
    return with_arguments(*condition, std::move(sides));
  }

  Correlation correlation_;
  ColumnTable& columns_;
};

bool has_conditions(const Join& join) { return !join.keys.empty() || !join.conditions.empty() || join.nearest; }

// EXISTS asks only whether there is a row.
void strip_to_existence(PlanPtr& subquery) {
  for (;;) {
    const auto* limit = subquery->as<Limit>();
    const auto* aggregate = subquery->as<Aggregate>();
    if (!subquery->as<Project>() && !subquery->as<Sort>() && !(limit && limit->offset == 0 && limit->count != 0U) &&
        !(aggregate && !aggregate->groups.empty())) {
      return;
    }
    replace_with_input(subquery);
  }
}

// `base` is an aggregate without groups, or a single row of values.
PlanPtr join_one_row(PlanPtr left, PlanPtr base, ColumnTable& columns) {
  if (const auto* values = base->as<Values>()) {
    std::vector<Assignment> row;
    for (std::size_t c = 0; c < values->columns.size(); ++c) row.push_back({values->columns[c], values->rows[0][c]});
    add_project(left, std::move(row));
    return left;
  }
  PlanPtr node = make_plan(Join{}, std::move(left), std::move(base));
  ConditionLifter lifter(*node, columns);
  if (!lifter.affects(*node->inputs[1])) return node;
  if (!lifter.can_lift_into_groups(*node->inputs[1])) {
    node->as<Join>()->dependent = true;
    return node;
  }
  ExprList conditions = lifter.lift(node->inputs[1]);
  return join_with_empty_groups(std::move(node->inputs[0]), std::move(node->inputs[1]), std::move(conditions), columns);
}

// A subquery that always has one row only adds columns, so its projections can run on the joined rows.
void flatten_one_row_subquery(PlanPtr& node, ColumnTable& columns) {
  const Join join = std::move(*node->as<Join>());
  PlanPtr* base = &node->inputs[1];
  while ((*base)->as<Project>() || (*base)->as<Sort>()) {
    if ((*base)->as<Sort>()) {
      replace_with_input(*base);
    } else {
      base = &(*base)->inputs[0];
    }
  }
  *base = join_one_row(std::move(node->inputs[0]), std::move(*base), columns);
  replace_with_input(node, 1);

  std::vector<Assignment> results;
  for (const auto& [output, input] : join.extensions) results.push_back({output, columns.reference(input)});
  if (join.kind == JoinKind::kMark) {
    results.push_back({join.mark, join.mark_condition ? join.mark_condition : make_boolean(true)});
  }
  add_project(node, std::move(results));
}

// A series over a row of no columns can run over the outer rows themselves.
void flatten_series(PlanPtr& node) {
  ExprList conditions = take_conditions(*node->as<Join>());
  PlanNode* series = node->inputs[1].get();
  if (series->as<Project>()) series = series->inputs[0].get();
  series->inputs[0] = std::move(node->inputs[0]);
  replace_with_input(node, 1);
  add_filter(node, std::move(conditions));
}

bool is_bare_series(const PlanNode& node) {
  const PlanNode& series = node.as<Project>() ? *node.inputs[0] : node;
  const auto* row = series.as<Series>() ? series.inputs[0]->as<Values>() : nullptr;
  return row && row->columns.empty() && row->rows.size() == 1;
}

void decorrelate_join(PlanPtr& node, ColumnTable& columns) {
  Join& join = *node->as<Join>();
  if (join.kind == JoinKind::kInner && is_bare_series(*node->inputs[1])) return flatten_series(node);
  const bool tests_existence = join.kind == JoinKind::kSemi || join.kind == JoinKind::kAnti;
  if (!has_conditions(join) && !tests_existence) {
    if (join.kind == JoinKind::kMark && !join.mark_condition) strip_to_existence(node->inputs[1]);
    if (yields_one_row(*node->inputs[1])) return flatten_one_row_subquery(node, columns);
  }
  ConditionLifter lifter(*node, columns);
  if (!lifter.can_lift(*node->inputs[1], false)) return;
  ExprList conditions = lifter.lift(node->inputs[1]);
  for (ExprPtr& condition : take_conditions(join)) conditions.push_back(std::move(condition));
  join.conditions = std::move(conditions);
  join.dependent = false;
  extract_keys(*node, columns);
}

}  // namespace

void decorrelate(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (const auto* join = node->as<Join>(); join && join->dependent) decorrelate_join(node, context.columns);
  });
}

}  // namespace tiercel
