#include "binder/grouping.h"

#include <algorithm>

#include "common/system.h"

namespace tiercel::binding {
namespace {

std::uint64_t hash_call(const AggregateCall& call) {
  std::uint64_t hash = call.filter ? hash_expression(*call.filter) : 0;
  for (const ExprPtr& argument : call.arguments) hash = hash * 31 + hash_expression(*argument);
  return hash;
}

bool same_call(const AggregateCall& a, const AggregateCall& b) {
  const auto same = [](const ExprPtr& x, const ExprPtr& y) { return x && y ? same_expression(*x, *y) : x == y; };
  return a.function == b.function && a.distinct == b.distinct && same(a.filter, b.filter) &&
         std::ranges::equal(a.arguments, b.arguments, same);
}

}  // namespace

ExprPtr Grouping::add_group(const ExprPtr& expression, const std::string& name) {
  return columns_.reference(groups_.add(expression, name));
}

ExprPtr Grouping::add_aggregate(AggregateCall call, std::string name) {
  const std::uint64_t hash = hash_call(call);
  for (auto [entry, end] = aggregates_by_hash_.equal_range(hash); entry != end; ++entry) {
    const AggregateOutput& output = aggregates_[entry->second];
    if (same_call(output.call, call)) return columns_.reference(output.column);
  }
  const ColumnId column = columns_.add(std::move(name), call.type);
  aggregates_by_hash_.emplace(hash, aggregates_.size());
  aggregates_.push_back({column, std::move(call)});
  return columns_.reference(column);
}

ExprPtr Grouping::add_mask(const ExprList& groups, std::string name) {
  constexpr std::size_t kMaxGroups = 63;
  if (groups.empty() || groups.size() > kMaxGroups)
    throw Error(ErrorCode::kInvalidQuery, "GROUPING takes 1 to {} arguments", kMaxGroups);
  GroupingMask mask;
  for (const ExprPtr& group : groups) {
    const bool is_output = group->kind == ExpressionKind::kColumn && groups_.defines(group->column);
    const std::optional<ColumnId> column = is_output ? group->column : groups_.find(*group);
    if (!column) throw Error(ErrorCode::kInvalidQuery, "each argument of GROUPING must appear in the GROUP BY clause");
    mask.groups.push_back(*column);
  }
  if (sets_.size() < 2) return make_constant(Value::bigint(0));
  const auto known = std::ranges::find(masks_, mask.groups, &GroupingMask::groups);
  if (known != masks_.end()) return columns_.reference(known->column);
  mask.column = columns_.add(std::move(name), TypeId::kBigInt);
  return columns_.reference(masks_.emplace_back(std::move(mask)).column);
}

void Grouping::add_set(ColumnList groups) {
  std::ranges::sort(groups);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  sets_.push_back(std::move(groups));
}

void Grouping::add_input_subqueries(std::vector<SubqueryJoin> subqueries) {
  std::ranges::move(subqueries, std::back_inserter(input_subqueries_));
}

void Grouping::note_input_use(ExprPtr reference, std::string_view name, SourceSpan span) {
  const ColumnId column = reference->column;
  input_uses_.emplace(column, InputUse{std::move(reference), name, span});
}

void Grouping::group_by_columns_of(const ExprPtr& expression) {
  for_each_column(*replace_groups(expression), [&](ColumnId column) {
    if (input_uses_.contains(column)) add_group(columns_.reference(column), columns_[column].name);
  });
}

// From the root down, so that the largest group wins.
ExprPtr Grouping::replace_groups(const ExprPtr& expression) const {
  if (groups_.empty() || expression->kind == ExpressionKind::kConstant) return expression;
  if (const std::optional<ColumnId> group = groups_.find(*expression)) return columns_.reference(*group);
  check_stack_space();
  ExprList arguments;
  arguments.reserve(expression->arguments.size());
  for (const ExprPtr& argument : expression->arguments) arguments.push_back(replace_groups(argument));
  return arguments == expression->arguments ? expression : with_arguments(*expression, std::move(arguments));
}

void Grouping::check_grouped(const Expression& expression) const {
  check_stack_space();
  for (const ExprPtr& argument : expression.arguments) check_grouped(*argument);
  if (expression.kind != ExpressionKind::kColumn || !input_uses_.contains(expression.column)) return;

  auto [use, end] = input_uses_.equal_range(expression.column);
  while (std::next(use) != end && use->second.reference.get() != &expression) ++use;
  const std::string_view name = use->second.name;
  throw Error(ErrorCode::kInvalidQuery,
              "column \"{}\" must appear in the GROUP BY clause or be part of an aggregate function", name)
      .at(use->second.span)
      .hint(fmt::format("add it to GROUP BY, or write any_value({}) if any row's value will do", name));
}

ExprPtr Grouping::lift(const ExprPtr& expression) const {
  if (!active()) return expression;
  ExprPtr lifted = replace_groups(expression);
  check_grouped(*lifted);
  return lifted;
}

void Grouping::lift(std::vector<SubqueryJoin>& subqueries) const {
  for (SubqueryJoin& subquery : subqueries) {
    if (subquery.join.mark_condition) subquery.join.mark_condition = lift(subquery.join.mark_condition);
  }
}

PlanPtr Grouping::aggregate(PlanPtr input, bool is_correlated, StatementState& statement) {
  if (!active()) return input;
  Aggregate aggregate{groups_.take(), std::move(aggregates_)};
  input = join_subqueries(std::move(input), std::move(input_subqueries_));
  if (sets_.size() < 2) return make_plan(std::move(aggregate), std::move(input));
  return plan_grouping_sets({std::move(aggregate), std::move(sets_), std::move(masks_)}, std::move(input),
                            is_correlated, statement);
}

}  // namespace tiercel::binding
