#include "expression/window_call.h"

#include <algorithm>

#include "expression/aggregate_arguments.h"
#include "functions/window/window_function.h"

namespace tiercel {
namespace {

[[noreturn]] void throw_wrong_arguments(const WindowFunction& function, const ExprList& arguments) {
  std::vector<Type> types;
  for (const ExprPtr& argument : arguments) types.push_back(argument->type);
  const std::string candidates[] = {std::string(function.info.parameters)};
  throw_no_overload(function.info.name, types, candidates);
}

WindowCall make_function_call(const WindowFunction& function, ExprList arguments) {
  const std::size_t most = function.parameters.size();
  if (arguments.size() > most || arguments.size() < most - function.optional_count) {
    throw_wrong_arguments(function, arguments);
  }
  Type result = function.result;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    ExprPtr& argument = arguments[i];
    if (function.parameters[i] == WindowParameter::kValue) {
      result = argument->type;
    } else if (function.parameters[i] == WindowParameter::kDefault) {
      argument = make_cast(argument, result);
    } else if (argument->type.is_integer() || argument->type == TypeId::kNull ||
               (argument->is_literal && argument->type.is_string())) {
      argument = make_cast(argument, TypeId::kBigInt);
    } else {
      throw_wrong_arguments(function, arguments);
    }
  }
  return {.function = &function, .arguments = std::move(arguments), .type = result};
}

bool same_or_null(const ExprPtr& a, const ExprPtr& b) { return a && b ? same_expression(*a, *b) : a == b; }

ValueFacts picked_value_facts(const WindowCall& call, const ColumnTable& columns) {
  ValueFacts facts = derive_facts(*call.arguments[0], columns);
  facts.nullable = true;
  if (call.function->parameters[call.arguments.size() - 1] != WindowParameter::kDefault) return facts;
  const ValueFacts fallback = derive_facts(*call.arguments.back(), columns);
  return {.range = facts.range.unite(fallback.range),
          .max_string_bytes = std::max(facts.max_string_bytes, fallback.max_string_bytes)};
}

}  // namespace

WindowCall make_window_call(const FunctionRegistry& functions, std::string_view name, ExprList arguments) {
  if (const WindowFunction* function = find_window_function(name)) {
    return make_function_call(*function, std::move(arguments));
  }
  if (!is_aggregate_name(functions, name) && !functions.find_scalar(name).empty()) {
    throw Error(ErrorCode::kInvalidQuery, "{} is not an aggregate function or a window function, so it takes no OVER",
                name);
  }
  AggregateCall call = make_aggregate(functions, name, std::move(arguments));
  return {
      .aggregate = call.function, .arguments = std::move(call.arguments), .distinct = call.distinct, .type = call.type};
}

std::string_view function_name(const WindowCall& call) {
  return call.function ? call.function->info.name : call.aggregate->info.name;
}

AggregateCall as_aggregate_call(const WindowCall& call) {
  return {.function = call.aggregate,
          .arguments = call.arguments,
          .filter = call.filter,
          .distinct = call.distinct,
          .type = call.type};
}

bool ignores_order(const WindowCall& call) {
  return call.aggregate != nullptr && ignores_order(as_aggregate_call(call));
}

void for_each_expression(WindowCall& call, FunctionRef<void(ExprPtr&)> visit) {
  for (ExprPtr& argument : call.arguments) visit(argument);
  for (OrderExpression& key : call.argument_order) visit(key.expression);
  for (ExprPtr* optional : {&call.filter, &call.start.value, &call.start.key, &call.end.value, &call.end.key}) {
    if (*optional) visit(*optional);
  }
}

bool same_order(const OrderExpression& a, const OrderExpression& b) {
  return a.descending == b.descending && a.nulls_first == b.nulls_first &&
         same_expression(*a.expression, *b.expression);
}

bool same_call(const WindowCall& a, const WindowCall& b) {
  const auto same_offset = [](const FrameOffset& x, const FrameOffset& y) {
    return same_or_null(x.value, y.value) && same_or_null(x.key, y.key);
  };
  return a.function == b.function && a.aggregate == b.aggregate && a.distinct == b.distinct &&
         a.ignore_nulls == b.ignore_nulls && a.frame == b.frame && same_or_null(a.filter, b.filter) &&
         same_offset(a.start, b.start) && same_offset(a.end, b.end) &&
         std::ranges::equal(a.arguments, b.arguments, same_or_null) &&
         std::ranges::equal(a.argument_order, b.argument_order, same_order);
}

ValueFacts derive_facts(const WindowCall& call, const ColumnTable& columns, Int128 max_rows) {
  if (call.aggregate) return derive_facts(as_aggregate_call(call), columns, max_rows, /*may_be_empty=*/true);
  if (call.function->kind == WindowKind::kFill) return ValueFacts::unknown(call.type);
  if (!call.function->is_ranking()) return picked_value_facts(call, columns);
  ValueFacts facts = ValueFacts::unknown(call.type);
  if (call.type.is_integer()) facts.range = {1, max_rows};
  facts.nullable = call.function->kind == WindowKind::kNtile;
  return facts;
}

}  // namespace tiercel
