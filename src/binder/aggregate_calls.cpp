// The part of ExpressionBinder that binds a call of an aggregate without OVER.
#include <algorithm>
#include <utility>

#include "binder/expression_binder.h"
#include "binder/grouping.h"
#include "common/system.h"
#include "expression/aggregate_arguments.h"
#include "expression/evaluator.h"
#include "parser/sql_text.h"

namespace tiercel::binding {
namespace {

// WITHIN GROUP (ORDER BY x) arrives as the call's ORDER BY, and x is the argument that the call lacks.
void take_argument_from_order(std::string_view name, ExprList& arguments, std::span<const OrderExpression> order) {
  const bool is_percentile = (name == "quantile_cont" || name == "quantile_disc") && arguments.size() == 1;
  if (order.size() != 1 || !(is_percentile || (name == "mode" && arguments.empty()))) return;
  if (is_percentile) {
    const AggregateCall call = make_aggregate(builtin_functions(), name, {order[0].expression, arguments[0]});
    const double fraction = call.arguments[1]->value.as_floating();
    if (fraction < 0) {
      throw Error(ErrorCode::kInvalidArgument, "the fraction of a percentile must be between 0 and 1, not {}",
                  fraction);
    }
    arguments[0] = make_constant(Value::floating(TypeId::kDouble, order[0].descending ? -fraction : fraction));
  }
  arguments.insert(arguments.begin(), order[0].expression);
}

bool is_determined_by(const Expression& key, const ExprList& arguments) {
  check_stack_space();
  if (std::ranges::any_of(arguments, [&](const ExprPtr& argument) { return same_expression(*argument, key); }))
    return true;
  return key.kind != ExpressionKind::kColumn &&
         std::ranges::all_of(key.arguments, [&](const ExprPtr& part) { return is_determined_by(*part, arguments); });
}

// Such a key is usually a separator that was written after the ORDER BY.
void refuse_literal_keys(std::span<const OrderExpression> order) {
  for (const OrderExpression& key : order) {
    if (key.expression->is_literal && key.expression->type.is_string()) {
      throw Error(ErrorCode::kInvalidQuery, "ORDER BY a string literal has no effect")
          .hint("an aggregate's arguments all come before its ORDER BY");
    }
  }
}

void check_distinct_order(const ExprList& arguments, std::span<const OrderExpression> order) {
  for (const OrderExpression& key : order) {
    if (is_volatile(*key.expression) || !is_determined_by(*key.expression, arguments)) {
      throw Error(ErrorCode::kInvalidQuery,
                  "in a DISTINCT aggregate, ORDER BY expressions must appear in the argument list");
    }
  }
}

bool takes_fractions(std::string_view name, const ExprList& arguments) {
  return name.find("quantile") != std::string_view::npos && arguments.size() >= 2 &&
         arguments[1]->type.has_elements() && is_constant(*arguments[1]);
}

// A quantile for each fraction. They share one accumulator.
ExprPtr list_quantiles(ExprList arguments, const Environment& environment, FunctionRef<ExprPtr(ExprList)> add) {
  ExprList quantiles;
  for (const Value& fraction : evaluate_constant(arguments[1], environment.context().memory).elements()) {
    arguments[1] = make_constant(fraction);
    quantiles.push_back(add(arguments));
  }
  if (quantiles.empty()) throw Error(ErrorCode::kInvalidArgument, "the list of fractions cannot be empty or NULL");
  return make_case({make_is_null(quantiles[0]), make_constant(Value()),
                    make_call(environment.context().functions, "list_value", quantiles)});
}

}  // namespace

ExprPtr ExpressionBinder::bind_aggregate(const syntax::Call& call, Syntax expression) {
  if (!clause_.after_grouping) {
    Error error(ErrorCode::kInvalidQuery, "{} cannot contain aggregates", clause_.name);
    throw clause_.name == "WHERE" ? error.hint("use HAVING to filter groups") : error;
  }
  if (const auto known = aggregate_outputs_.find(&call); known != aggregate_outputs_.end()) return known->second;
  const Clause clause = std::exchange(clause_, {"the argument of an aggregate", clause_.visible_items});
  std::vector<SubqueryJoin> subqueries_outside = take_subqueries();

  ExprList arguments = bind_arguments(expression);
  const std::vector<OrderExpression> order = bind_order_expressions(call.order_by);
  refuse_literal_keys(order);
  take_argument_from_order(call.name.text, arguments, order);
  if (call.distinct) check_distinct_order(arguments, order);
  const ExprPtr filter = call.filter ? make_cast(bind(*call.filter), TypeId::kBoolean) : nullptr;
  grouping_->add_input_subqueries(std::exchange(subqueries_, std::move(subqueries_outside)));
  clause_ = clause;

  const auto add = [&](ExprList own_arguments) {
    AggregateCall bound = make_aggregate(environment_.context().functions, call.name.text, std::move(own_arguments));
    bound.distinct = bound.distinct || call.distinct;
    add_order(bound, order);
    bound.filter = filter;
    return grouping_->add_aggregate(std::move(bound), to_sql(expression));
  };
  return aggregate_outputs_[&call] =
             takes_fractions(call.name.text, arguments) ? list_quantiles(arguments, environment_, add) : add(arguments);
}

}  // namespace tiercel::binding
