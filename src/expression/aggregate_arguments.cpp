#include "expression/aggregate_arguments.h"

#include <algorithm>

namespace tiercel {
namespace {

constexpr int kDescendingBit = 1;
constexpr int kNullsFirstBit = 2;

const Value& constant_value(const ExprPtr& argument) {
  TIERCEL_CHECK(argument->kind == ExpressionKind::kConstant);
  return argument->value;
}

}  // namespace

AggregateParts::AggregateParts(const AggregateFunction& function, const ExprList& arguments) {
  std::size_t next = 0;
  while (next < function.argument_count) own.push_back(arguments[next++]);
  if (function.constants.to_parameter != nullptr) parameter = constant_value(arguments[next++]);
  for (; next < arguments.size(); next += 2) {
    const Int128 direction = constant_value(arguments[next + 1]).as_integral();
    order.push_back({arguments[next], (direction & kDescendingBit) != 0, (direction & kNullsFirstBit) != 0});
  }
}

ExprList AggregateParts::inputs() const {
  ExprList all = own;
  for (const OrderExpression& key : order) all.push_back(key.expression);
  return all;
}

std::vector<AggregateArgument> AggregateParts::describe(const ColumnTable* columns) const {
  std::vector<AggregateArgument> described;
  for (const ExprPtr& input : inputs()) {
    described.push_back(
        {input->type, columns != nullptr ? derive_facts(*input, *columns) : ValueFacts::unknown(input->type)});
  }
  for (std::size_t k = 0; k < order.size(); ++k)
    described[own.size() + k].direction = {order[k].descending, order[k].nulls_first};
  return described;
}

bool ignores_order(const AggregateCall& call) {
  const std::optional<AggregateRecipe> recipe =
      call.function->choose(AggregateParts(*call.function, call.arguments).describe(nullptr));
  TIERCEL_CHECK(recipe.has_value());
  return std::ranges::all_of(recipe->accumulators, &AccumulatorKind::ignores_order);
}

std::string_view merge_function(const AggregateCall& call) {
  if (call.arguments.size() > 1) return "";  // Further arguments are those of an ORDER BY.
  const std::string_view name = function_name(call);
  if (name == "min" || name == "max" || name == "any_value" || name == "bool_and" || name == "bool_or") return name;
  return !call.distinct && (name == "count" || name == "count_star" || name == "sum") ? "sum" : "";
}

void add_order(AggregateCall& call, std::span<const OrderExpression> keys) {
  const std::size_t unordered_count = call.arguments.size();
  for (const OrderExpression& key : keys) {
    if (key.expression->kind == ExpressionKind::kConstant) continue;
    const int direction = (key.descending ? kDescendingBit : 0) | (key.nulls_first ? kNullsFirstBit : 0);
    call.arguments.push_back(key.expression);
    call.arguments.push_back(make_constant(Value::integral(TypeId::kTinyInt, direction)));
  }
  if (!keys.empty() && ignores_order(call)) call.arguments.resize(unordered_count);
}

}  // namespace tiercel
