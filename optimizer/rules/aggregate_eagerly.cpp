// Aggregate(G, f(x))(X join Y)  =>  Aggregate(G, merge(p))(Aggregate(K, p := f(x))(X) join Y)
//
// K holds what the join and G use of X. Rows of X that agree in K meet the same rows of Y and fall into the
// same groups, so they can be added up first. After Yan and Larson, "Eager Aggregation and Lazy Aggregation".
// The arguments now run on rows that the join would have dropped, so they must not be able to fail.
#include <algorithm>

#include "expression/aggregate_arguments.h"
#include "optimizer/analysis/dependencies.h"
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"

namespace tiercel {
namespace {

constexpr double kMinRows = 10'000;
constexpr double kMinRowsPerGroup = 3;
constexpr double kMinJoinedShare = 0.5;  // A more selective join is the cheaper way to be rid of rows.

// A call whose result is the same however often each row is repeated.
bool ignores_repeats(const AggregateCall& call) {
  const std::string_view name = function_name(call);
  return call.distinct || name == "min" || name == "max" || name == "any_value";
}

class EagerAggregation {
 public:
  // `input` is the side of the join to aggregate.
  EagerAggregation(PlanNode& aggregate_node, std::size_t input, OptimizerContext& context)
      : columns_(context.columns),
        estimator_(context.estimator),
        statistics_(context.statistics),
        input_(input),
        aggregate_(*aggregate_node.as<Aggregate>()),
        join_node_(*aggregate_node.inputs[0]),
        join_(*join_node_.as<Join>()),
        side_(join_node_.inputs[input]),
        is_extended_(!passes_columns(join_node_, input)),
        side_columns_(available_set(*side_)) {
    if (!is_extended_) visible_ = side_columns_;
    for (const auto& [output, source] : join_.extensions) {
      if (!is_extended_) break;
      visible_.insert(output);
      unextended_.emplace(output, columns_.reference(source));
    }
  }

  // Returns what must be projected above the aggregate, or nothing if it is left alone.
  std::optional<std::vector<Assignment>> apply() {
    if (!choose_keys() || !pays()) return std::nullopt;
    Aggregate partial;
    std::vector<Assignment> results;
    for (AggregateOutput& output : aggregate_.aggregates) {
      if (moves(output.call)) split_call(output, partial, results);
    }
    for (Assignment& group : aggregate_.groups) {
      if (!is_computed_below(group.expression)) continue;
      partial.groups.push_back(assign_new_column(columns_, group.expression));
      group.expression = columns_.reference(partial.groups.back().column);
    }
    // The nodes above keep their column ids, so the key columns below get new ones.
    Renaming renaming;
    for (const ColumnId key : keys_.to_list()) {
      const ColumnId below = renaming[key] = copy_column(columns_, key);
      estimator_.copy_estimate(key, below);
      partial.groups.push_back({key, columns_.reference(below)});
    }
    rename_columns(side_, renaming);
    side_ = make_plan(std::move(partial), std::move(side_));
    rename_used_columns(*side_, renaming);
    std::erase_if(join_.extensions, [&](const NullExtension& extension) {
      return side_columns_.contains(extension.input) && !keys_.contains(extension.input);
    });
    join_node_.estimated_rows *= group_count_ / side_->inputs[0]->estimated_rows;
    estimator_.estimate(*side_);
    estimator_.extend_columns(join_);
    build_on_smaller_side(join_node_);
    return results;
  }

 private:
  // Whether the call can be computed on the side alone. A NULL-extended row must count for nothing in it.
  bool moves(const AggregateCall& call) const {
    const auto is_local = [&](const ExprPtr& e) { return uses_only(e, visible_) && !is_pinned(e, columns_); };
    if (merge_function(call).empty() || !std::ranges::all_of(call.arguments, is_local)) return false;
    if (!is_extended_) return !call.filter || is_local(call.filter);
    return !call.filter && (call.arguments.empty() || !strict_columns(call.arguments[0]).to_list().empty());
  }

  // A function of the side's columns, such as the year of a date, makes fewer groups than the columns do.
  bool is_computed_below(const ExprPtr& group) const {
    return !is_extended_ && !is_column(group) && uses_only(group, side_columns_) && !is_pinned(group, columns_);
  }

  bool choose_keys() {
    const auto add_key = [&](ColumnId column) {
      if (side_columns_.contains(column)) keys_.insert(column);
    };
    const auto add_keys = [&](const ExprPtr& e) { for_each_column(*substitute(e, unextended_), add_key); };
    for_each_expression(join_node_, [&](ExprPtr& expression) { add_keys(expression); });
    for (const Assignment& group : aggregate_.groups) {
      if (!is_computed_below(group.expression)) add_keys(group.expression);
    }
    for (const auto& [column, call] : aggregate_.aggregates) {
      if (moves(call)) continue;
      if (!ignores_repeats(call) || call.filter) return false;
      std::ranges::for_each(call.arguments, add_keys);
    }
    const ColumnList keys = keys_.to_list();
    return !keys.empty() &&
           std::ranges::all_of(keys, [&](ColumnId key) { return equal_means_identical(columns_[key].type); });
  }

  bool pays() {
    std::vector<Assignment> groups;
    for (const ColumnId key : keys_.to_list()) groups.push_back({key, columns_.reference(key)});
    for (const Assignment& group : aggregate_.groups) {
      if (is_computed_below(group.expression)) groups.push_back(group);
    }
    const double rows = side_->estimated_rows;
    group_count_ = estimator_.group_count(groups, rows);
    return rows >= kMinRows && join_node_.estimated_rows >= kMinJoinedShare * rows &&
           (group_count_ * kMinRowsPerGroup <= rows || takes_over_the_grouping());
  }

  // Whether each partial group is a whole one. The grouping then only moves, to where the rows are narrower.
  bool takes_over_the_grouping() const {
    ColumnSet groups;
    for (const Assignment& group : aggregate_.groups) {
      if (is_column(group.expression)) groups.insert(group.expression->column);
    }
    const ColumnSet fixed = Dependencies(join_node_, statistics_).closure(groups);
    return std::ranges::all_of(keys_.to_list(), [&](ColumnId key) { return fixed.contains(key); }) &&
           matches_at_most_once(join_node_, 1 - input_, statistics_);
  }

  void split_call(AggregateOutput& output, Aggregate& partial, std::vector<Assignment>& results) {
    AggregateCall call = output.call;
    for (ExprPtr& argument : call.arguments) argument = substitute(argument, unextended_);
    ColumnId part = copy_column(columns_, output.column);
    partial.aggregates.push_back({part, call});
    if (is_extended_) {
      join_.extensions.push_back({nullable_copy(columns_, part), part});
      part = join_.extensions.back().output;
    }
    ExprPtr argument = columns_.reference(part);
    if (is_extended_ && !empty_result(call).is_null()) {
      // A NULL-extended row is one row, and has no value.
      argument = make_coalesce({argument, make_constant(Value::bigint(call.arguments.empty() ? 1 : 0))});
    }
    output.call = make_aggregate(builtin_functions(), merge_function(call), {argument});
    if (output.call.type == call.type) return;
    const ColumnId merged = columns_.add(columns_[output.column].name, output.call.type);
    results.push_back({std::exchange(output.column, merged), make_cast(columns_.reference(merged), call.type)});
  }

  ColumnTable& columns_;
  Estimator& estimator_;
  ScanStatistics& statistics_;
  std::size_t input_;
  Aggregate& aggregate_;
  PlanNode& join_node_;
  Join& join_;
  PlanPtr& side_;
  bool is_extended_;
  ColumnSet side_columns_;
  ColumnSet visible_;        // The side's columns as the aggregate sees them.
  Substitution unextended_;  // From those to the side's own.
  ColumnSet keys_;
  double group_count_ = 0;
};

bool is_candidate(PlanNode& node) {
  const auto* aggregate = node.as<Aggregate>();
  const auto* join = aggregate && !aggregate->groups.empty() ? node.inputs[0]->as<Join>() : nullptr;
  if (!join || (join->kind != JoinKind::kInner && join->kind != JoinKind::kLeft && join->kind != JoinKind::kRight)) {
    return false;
  }
  bool repeatable = true;
  const auto check = [&](ExprPtr& expression) { repeatable &= !is_volatile(*expression); };
  for_each_expression(node, check);
  for_each_expression(*node.inputs[0], check);
  return repeatable;
}

}  // namespace

void aggregate_eagerly(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (!is_candidate(*node)) return;
    context.estimator.estimate(*node->inputs[0]);
    for (std::size_t input = 0; input < 2; ++input) {
      if (auto results = EagerAggregation(*node, input, context).apply()) return add_project(node, std::move(*results));
    }
  });
}

}  // namespace tiercel
