#include "execution/aggregate/aggregation_plan.h"

#include <algorithm>
#include <numeric>

#include "execution/aggregate/key_kernels.h"
#include "execution/aggregate/query_tasks.h"

namespace tiercel {
namespace {

ExprList key_expressions(const Aggregate& aggregate) {
  ExprList keys;
  for (const Assignment& group : aggregate.groups) keys.push_back(group.expression);
  return keys;
}

bool has_nullable(const std::vector<AggregateArgument>& arguments) {
  return std::ranges::any_of(arguments, [](const AggregateArgument& argument) { return argument.facts.nullable; });
}

}  // namespace

AggregationPlan::AggregationPlan(const PlanNode& node, QueryContext& context)
    : context_(context),
      expected_rows_(node.inputs[0]->estimated_rows),
      expressions_(key_expressions(*node.as<Aggregate>())),
      main_(describe_all(expressions_), expected_rows_, node.estimated_rows, context) {
  const Aggregate& aggregate = *node.as<Aggregate>();
  for (std::size_t i = 0; i < expressions_.size(); ++i)
    positions_by_hash_.emplace(hash_expression(*expressions_[i]), i);
  std::unordered_map<ColumnId, std::size_t> positions;  // Among the groups and then the aggregates.
  std::size_t next = 0;
  for (const Assignment& group : aggregate.groups) positions.emplace(group.column, next++);
  for (const AggregateOutput& output : aggregate.aggregates) positions.emplace(output.column, next++);
  const std::size_t key_count = aggregate.groups.size();
  for (const ColumnId column : node.outputs) {
    const std::size_t at = positions.at(column);
    outputs_.push_back(at < key_count ? Output{.key = at} : plan_aggregate(aggregate.aggregates[at - key_count].call));
  }
}

std::vector<AggregateArgument> AggregationPlan::describe_all(const ExprList& expressions) const {
  std::vector<AggregateArgument> described;
  for (const ExprPtr& expression : expressions) {
    described.push_back({expression->type, derive_facts(*expression, context_.columns)});
  }
  return described;
}

std::size_t AggregationPlan::position_of(const ExprPtr& expression) {
  const std::uint64_t hash = hash_expression(*expression);
  for (auto [known, end] = positions_by_hash_.equal_range(hash); known != end; ++known) {
    if (same_expression(*expressions_[known->second], *expression)) return known->second;
  }
  positions_by_hash_.emplace(hash, expressions_.size());
  expressions_.push_back(expression);
  return expressions_.size() - 1;
}

AggregationPlan::Output AggregationPlan::plan_aggregate(const AggregateCall& call) {
  const AggregateParts parts(*call.function, call.arguments);
  const AccumulatorPlan rows = plan_rows(call, parts);
  const std::optional<AggregateRecipe> recipe = call.function->choose(rows.arguments);
  TIERCEL_CHECK(recipe.has_value());
  Output output{.arguments = rows.arguments, .finish = recipe->finish, .parameter = parts.parameter.value_or(Value())};
  for (const AccumulatorKind* kind : recipe->accumulators) {
    const std::size_t first = add_accumulator(*kind, rows);
    for (std::size_t i = 0; i < kind->column_count; ++i) output.states.push_back(first + i);
  }
  const bool may_be_empty = main_.codec().key_count() == 0 || call.filter || has_nullable(rows.arguments);
  if (recipe->null_if_empty && may_be_empty) output.row_count_state = add_accumulator(kRowCount, rows);
  return output;
}

// All of an accumulator's plan but its kind.
AccumulatorPlan AggregationPlan::plan_rows(const AggregateCall& call, const AggregateParts& parts) {
  AccumulatorPlan rows{.arguments = parts.describe(&context_.columns), .pass = 0};
  for (const ExprPtr& argument : parts.inputs()) rows.argument_columns.push_back(position_of(argument));
  if (call.filter) rows.filter_column = position_of(call.filter);
  if (call.distinct && !call.function->ignores_duplicates) {
    route_through_distinct(rows);
  } else {
    has_plain_aggregate_ = true;
  }
  return rows;
}

void AggregationPlan::route_through_distinct(AccumulatorPlan& rows) {
  std::vector<std::size_t> columns(main_.codec().key_count());
  std::iota(columns.begin(), columns.end(), 0);
  const auto make_key = [&](std::size_t& column) { columns.push_back(std::exchange(column, columns.size())); };
  std::ranges::for_each(rows.argument_columns, make_key);
  if (rows.filter_column) make_key(*rows.filter_column);

  const auto known = std::ranges::find(distincts_, columns, &Distinct::columns);
  rows.pass = 1 + static_cast<std::size_t>(known - distincts_.begin());
  if (known != distincts_.end()) return;
  ExprList keys;
  for (const std::size_t column : columns) keys.push_back(expressions_[column]);
  distincts_.push_back(
      {std::move(columns), GroupingPlan(describe_all(keys), expected_rows_, expected_rows_, context_)});
}

std::size_t AggregationPlan::add_accumulator(const AccumulatorKind& kind, AccumulatorPlan rows) {
  rows.kind = &kind;
  // Counts of arguments that are never NULL are all the same count.
  if (&kind == &kRowCount) {
    if (!has_nullable(rows.arguments)) rows.argument_columns.clear();
    rows.arguments.clear();
  }
  return main_.add_accumulator(std::move(rows));
}

void AggregationPlan::finish(const Batch& groups, Batch& output, Arena& arena) const {
  output.row_count = groups.row_count;
  output.columns.resize(outputs_.size());
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Output& wanted = outputs_[i];
    output.columns[i] =
        wanted.key ? main_.key_values(*wanted.key, groups, arena) : finish_aggregate(wanted, groups, arena);
  }
}

Vector AggregationPlan::finish_aggregate(const Output& output, const Batch& groups, Arena& arena) const {
  const Vector* all_states = groups.columns.data() + main_.codec().column_count();
  auto* states = arena.allocate<Vector>(output.states.size());
  for (std::size_t i = 0; i < output.states.size(); ++i) states[i] = all_states[output.states[i]];
  const QueryTasks tasks(context_);
  Vector result = output.finish({output.arguments, states, groups.row_count, arena, &output.parameter, &tasks});
  if (output.row_count_state) {
    auto* validity = arena.allocate<std::uint64_t>(mask_words(groups.row_count));
    mark_nonzero(all_states[*output.row_count_state], groups.row_count, validity, arena);
    result.validity = count_set_bits(validity, groups.row_count) == groups.row_count ? nullptr : validity;
  }
  return result;
}

}  // namespace tiercel
