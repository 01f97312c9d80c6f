#include "functions/scalar_function.h"

#include <algorithm>

#include "common/error.h"

namespace tiercel {
namespace {

const Type& parameter_at(const ScalarFunction& function, std::size_t index) {
  return function.parameters[std::min(index, function.parameters.size() - 1)];
}

std::optional<int> call_cost(const ScalarFunction& function, std::span<const Operand> arguments) {
  constexpr int kAnyTypeCost = 200;
  const std::size_t count = function.parameters.size();
  if (function.is_variadic ? arguments.size() < count : arguments.size() != count) return std::nullopt;
  int total = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Type& parameter = parameter_at(function, i);
    const std::optional<int> cost = parameter == kAnyType ? kAnyTypeCost : argument_cost(arguments[i], parameter);
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

Type fit_parameter(const Type& parameter, const Type& given) {
  if (parameter == TypeId::kDecimal) return as_decimal(given);
  if (parameter == kAnyType || (is_pattern(parameter) && given.id() == parameter.id())) return given;
  return is_pattern(parameter) ? Type::list(given == TypeId::kNull ? given : given.element()) : parameter;
}

std::string describe_parameters(const ScalarFunction& function) {
  std::string text;
  for (const Type& type : function.parameters) {
    text.append(text.empty() ? "" : ", ");
    text.append(type == kAnyType ? "ANY" : type == TypeId::kDecimal ? "DECIMAL" : type.name());
  }
  return function.is_variadic ? text + ", ..." : text;
}

}  // namespace

const ScalarFunction& choose_overload(std::string_view name, std::span<const ScalarFunction> overloads,
                                      std::span<const Operand> arguments) {
  const ScalarFunction* best = nullptr;
  const ScalarFunction* rival = nullptr;
  int best_cost = 0;
  for (const ScalarFunction& overload : overloads) {
    const std::optional<int> cost = call_cost(overload, arguments);
    if (!cost || (best != nullptr && *cost > best_cost)) continue;
    if (best != nullptr && *cost == best_cost) {
      rival = &overload;
    } else {
      best = &overload;
      best_cost = *cost;
      rival = nullptr;
    }
  }
  if (best == nullptr) {
    std::vector<Type> types;
    for (const Operand& argument : arguments) types.push_back(argument.type);
    std::vector<std::string> candidates;
    for (const ScalarFunction& overload : overloads) candidates.push_back(describe_parameters(overload));
    throw_no_overload(name, types, candidates);
  }
  if (rival != nullptr && std::ranges::any_of(arguments, &Operand::is_string_literal)) {
    throw Error(ErrorCode::kTypeMismatch, "could not choose between {0}({1}) and {0}({2})", name,
                describe_parameters(*best), describe_parameters(*rival))
        .hint("cast the string literal to the type that you mean");
  }
  return *best;
}

Binding bind_call(const FunctionRegistry& functions, std::string_view name, std::span<const Operand> arguments) {
  const std::span<const ScalarFunction> overloads = functions.find_scalar(name);
  if (overloads.empty()) functions.throw_unknown_function(name);
  const ScalarFunction& function = choose_overload(name, overloads, arguments);

  if (!function.takes_names &&
      std::ranges::any_of(arguments, [](const Operand& argument) { return !argument.name.empty(); })) {
    throw Error(ErrorCode::kUnsupported, "a named argument of {}() is not supported", name);
  }

  Binding binding{.arguments = arguments, .function = &function, .result = function.result};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Type& parameter = parameter_at(function, i);
    const Type& given = arguments[i].type;
    if (is_pattern(parameter) && given == TypeId::kNull && !(parameter == TypeId::kList && function.sees_nulls)) {
      const bool has_plain_result = parameter != TypeId::kDecimal && !is_pattern(function.result);
      return {.function = &function, .constant = Value::null(has_plain_result ? function.result : Type())};
    }
    binding.parameters.push_back(fit_parameter(parameter, given));
  }
  if (is_pattern(function.result)) binding.result = binding.parameters.front();
  if (function.result == TypeId::kTimestamp) binding.result = timestamp_like(arguments);
  if (function.bind != nullptr) function.bind(binding);
  return binding;
}

void CallSite::expect_range(const std::optional<IntegerRange>& results) {
  const IntegerRange whole = type.range();
  can_fail = !results || !whole.contains(*results);
  if (results && !whole.intersect(*results).empty()) facts.range = whole.intersect(*results);
}

CallSite analyze_call(const ScalarFunction& function, std::vector<Analysis> arguments, const Type& type,
                      bool null_on_error) {
  CallSite site{&function, std::move(arguments), type, ValueFacts::unknown(type), function.can_fail, null_on_error};
  site.facts.nullable = std::ranges::any_of(site.arguments, [](const Analysis& a) { return a.facts.nullable; });
  if (function.analyze != nullptr) function.analyze(site);
  if (null_on_error && site.can_fail) site.facts.nullable = true;
  return site;
}

}  // namespace tiercel
