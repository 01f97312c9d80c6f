// The make_* functions of expression.h.
#include <algorithm>

#include "common/memory_pool.h"
#include "expression/comparison_key.h"
#include "expression/evaluator.h"
#include "expression/expression.h"
#include "functions/aggregate/aggregate_function.h"
#include "functions/families.h"
#include "functions/scalar_function.h"
#include "types/core/arithmetic.h"

namespace tiercel {
namespace {

using enum ExpressionKind;

ExprPtr share(Expression expression) { return std::make_shared<const Expression>(std::move(expression)); }

Operand operand_of(const ExprPtr& expression) {
  return {expression->type, expression->kind == kConstant ? &expression->value : nullptr, expression->is_literal};
}

std::vector<Operand> operands_of(const ExprList& expressions) {
  std::vector<Operand> operands;
  operands.reserve(expressions.size());
  for (const ExprPtr& expression : expressions) operands.push_back(operand_of(expression));
  return operands;
}

bool is_exact_number(const Type& type) { return type.is_numeric() && !type.is_floating(); }

// Nearly every literal is widened, so the conversions that lose nothing are done here and not left to the optimizer.
std::optional<Value> convert_losslessly(const Value& value, const Type& type) {
  if (value.is_null()) return Value::null(type);
  if (value.type() == type) return value;
  if (!is_exact_number(value.type()) || !is_exact_number(type) || type.scale() < value.type().scale())
    return std::nullopt;
  const auto scaled = core::multiply(value.as_integral(), core::power_of_ten(type.scale() - value.type().scale()));
  if (!scaled.ok() || !type.range().contains(scaled.value)) return std::nullopt;
  return Value::integral(type, scaled.value);
}

ExprPtr make_conversion(ExpressionKind kind, ExprPtr argument, Type type) {
  if (argument->type == type && !argument->is_literal) return argument;
  if (argument->kind == kConstant) {
    if (std::optional<Value> value = convert_losslessly(argument->value, type)) return make_constant(std::move(*value));
  }
  return share({.kind = kind, .type = type, .arguments = {std::move(argument)}});
}

ExprList cast_all(ExprList expressions, const Type& type) {
  for (ExprPtr& expression : expressions) expression = make_cast(std::move(expression), type);
  return expressions;
}

ExprList comparable_as(ExprList expressions, const Type& type) {
  for (ExprPtr& expression : expressions) expression = comparison_key(make_cast(std::move(expression), type));
  return expressions;
}

ExprPtr make_connective(ExpressionKind kind, ExprList operands) {
  ExprList flat;
  for (ExprPtr& operand : operands) {
    if (operand->kind == kind) {
      flat.insert(flat.end(), operand->arguments.begin(), operand->arguments.end());
    } else {
      flat.push_back(make_cast(std::move(operand), TypeId::kBoolean));
    }
  }
  if (flat.empty()) return make_constant(Value::boolean(kind == kAnd));
  if (flat.size() == 1) return flat.front();
  return share({.kind = kind, .type = TypeId::kBoolean, .arguments = std::move(flat)});
}

// Computes the arguments whose values decide a type, as in round(price, 1 + 1).
void fold_typing_arguments(std::span<const ScalarFunction> overloads, ExprList& arguments) {
  for (const ScalarFunction& overload : overloads) {
    if (!overload.folded_argument || overload.parameters.size() != arguments.size()) continue;
    for (ExprPtr& argument : std::span(arguments).subspan(*overload.folded_argument)) {
      bool uses_column = false;
      for_each_column(*argument, [&](ColumnId) { uses_column = true; });
      if (argument->kind == kConstant || uses_column || is_volatile(*argument)) continue;
      MemoryPool memory;
      argument = make_constant(evaluate_constant(argument, memory));
    }
  }
}

}  // namespace

const FunctionRegistry& builtin_functions() {
  struct Builtins : FunctionRegistry {
    Builtins() {
      for (const FunctionFamily& family : function_families()) family.register_functions(*this);
    }
  };
  static const Builtins kBuiltins;
  return kBuiltins;
}

ExprPtr make_column(ColumnId column, Type type) { return share({.kind = kColumn, .type = type, .column = column}); }

ExprPtr make_constant(Value value) { return share({.type = value.type(), .value = std::move(value)}); }

ExprPtr make_literal(Value value) {
  const bool adapts = !value.is_null();
  return share({.type = value.type(), .value = std::move(value), .is_literal = adapts});
}

ExprPtr make_call(const FunctionRegistry& functions, std::string_view name, ExprList arguments,
                  const std::vector<std::string>& argument_names) {
  const std::span<const ScalarFunction> overloads = functions.find_scalar(name);
  if (constexpr std::string_view kPrefix = "list_"; overloads.empty() && !arguments.empty() &&
                                                    name.starts_with(kPrefix) &&
                                                    find_aggregate(name.substr(kPrefix.size()))) {
    arguments.insert(arguments.begin() + 1, make_constant(Value::varchar(std::string(name.substr(kPrefix.size())))));
    return make_call(functions, "list_aggregate", std::move(arguments));
  }
  fold_typing_arguments(overloads, arguments);
  std::vector<Operand> operands = operands_of(arguments);
  for (std::size_t i = 0; i < argument_names.size(); ++i) operands[i].name = argument_names[i];
  Binding binding = bind_call(functions, name, operands);
  if (binding.constant) return make_constant(std::move(*binding.constant));
  if (!binding.forward_to.empty())
    return make_call(functions, binding.forward_to, {arguments.begin() + 1, arguments.end()});
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i] = make_cast(arguments[i], binding.parameters[i]);
  return share(
      {.kind = kCall, .type = binding.result, .arguments = std::move(arguments), .function = binding.function});
}

ExprPtr make_cast(ExprPtr argument, Type type) { return make_conversion(kCast, std::move(argument), type); }

ExprPtr make_try_cast(ExprPtr argument, Type type) { return make_conversion(kTryCast, std::move(argument), type); }

ExprPtr make_compare(Comparison comparison, ExprPtr left, ExprPtr right) {
  const bool is_order = comparison >= Comparison::kLess && comparison <= Comparison::kGreaterEqual;
  const Operand operands[] = {operand_of(left), operand_of(right)};
  const Type type = unify_for_comparison(operands, !is_order);
  return share({.kind = kCompare,
                .type = TypeId::kBoolean,
                .arguments = comparable_as({std::move(left), std::move(right)}, type),
                .comparison = comparison});
}

ExprPtr make_in(ExprPtr needle, ExprList list) {
  list.insert(list.begin(), std::move(needle));
  const Type type = unify_for_comparison(operands_of(list), true);
  return share({.kind = kIn, .type = TypeId::kBoolean, .arguments = comparable_as(std::move(list), type)});
}

ExprPtr make_is_null(ExprPtr argument) {
  return share({.kind = kIsNull, .type = TypeId::kBoolean, .arguments = {std::move(argument)}});
}

ExprPtr make_not(ExprPtr argument) {
  return share(
      {.kind = kNot, .type = TypeId::kBoolean, .arguments = {make_cast(std::move(argument), TypeId::kBoolean)}});
}

ExprPtr make_and(ExprList operands) { return make_connective(kAnd, std::move(operands)); }

ExprPtr make_or(ExprList operands) { return make_connective(kOr, std::move(operands)); }

ExprPtr make_case(ExprList whens_thens_and_else) {
  ExprList& arguments = whens_thens_and_else;
  TIERCEL_CHECK(arguments.size() % 2 == 1);
  ExprList results = {arguments.back()};
  for (std::size_t i = 1; i < arguments.size(); i += 2) results.push_back(arguments[i]);
  const Type type = common_type(results);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_when = i % 2 == 0 && i + 1 < arguments.size();
    arguments[i] = make_cast(std::move(arguments[i]), is_when ? TypeId::kBoolean : type);
  }
  return share({.kind = kCase, .type = type, .arguments = std::move(arguments)});
}

ExprPtr make_coalesce(ExprList arguments) {
  if (arguments.empty()) throw Error(ErrorCode::kInvalidQuery, "COALESCE needs at least one argument");
  const Type type = common_type(arguments);
  return share({.kind = kCoalesce, .type = type, .arguments = cast_all(std::move(arguments), type)});
}

ExprPtr with_arguments(const Expression& expression, ExprList arguments) {
  return share({expression.kind, expression.type, std::move(arguments), expression.column, expression.value,
                expression.is_literal, expression.comparison, expression.function, expression.lambda});
}

Type common_type(const ExprList& expressions) { return unify(operands_of(expressions)); }

Type comparison_type(const ExprPtr& left, const ExprPtr& right) {
  return unify_for_comparison(operands_of({left, right}), true);
}

}  // namespace tiercel
