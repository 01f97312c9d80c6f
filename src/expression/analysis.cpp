#include "expression/analysis.h"

#include <algorithm>

#include "common/system.h"

namespace tiercel {
namespace {

using enum ExpressionKind;

ValueFacts constant_facts(const Value& value) {
  ValueFacts facts = {.nullable = value.is_null(), .max_string_bytes = value.as_string().size()};
  const Int128 number = value.is_null() ? 0 : value.as_integral();
  if (value.type().is_integral()) facts.range = {number, number};
  return facts;
}

// For CASE and COALESCE, whose result is one of their arguments.
ValueFacts choice_facts(ExpressionKind kind, const Type& type, const std::vector<Analysis>& arguments) {
  ValueFacts facts = {.range = {kInt128Max, kInt128Min}, .nullable = kind == kCoalesce, .max_string_bytes = 0};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (kind == kCase && i % 2 == 0 && i + 1 < arguments.size()) continue;
    const Analysis& choice = arguments[i];
    facts.nullable = kind == kCase ? facts.nullable || choice.facts.nullable : facts.nullable && choice.facts.nullable;
    if (choice.constant != nullptr && choice.constant->is_null()) continue;
    facts.range = facts.range.unite(choice.facts.range);
    facts.max_string_bytes = std::max(facts.max_string_bytes, choice.facts.max_string_bytes);
  }
  if (facts.range.empty()) facts.range = constant_facts(Value::null(type)).range;
  return facts;
}

ValueFacts condition_facts(const Expression& condition, const std::vector<Analysis>& arguments) {
  const bool is_total = condition.kind == kIsNull || (condition.kind == kCompare && !propagates_null(condition));
  const auto is_nullable = [](const Analysis& argument) { return argument.facts.nullable; };
  return {.range = {0, 1}, .nullable = !is_total && std::ranges::any_of(arguments, is_nullable)};
}

Analysis analyze_tree(const Expression& expression, const ColumnTable& columns, bool& may_fail) {
  check_stack_space();
  std::vector<Analysis> arguments;
  arguments.reserve(expression.arguments.size());
  for (const ExprPtr& argument : expression.arguments) arguments.push_back(analyze_tree(*argument, columns, may_fail));
  const CallSite site = analyze_node(expression, std::move(arguments), columns);
  may_fail = may_fail || (site.can_fail && !site.null_on_error);
  return result_of(expression, site);
}

}  // namespace

CallSite analyze_node(const Expression& expression, std::vector<Analysis> arguments, const ColumnTable& columns) {
  const Type& type = expression.type;
  ValueFacts facts;
  switch (expression.kind) {
    case kCall:
      return analyze_call(*expression.function, std::move(arguments), type, false);
    case kCast:
    case kTryCast:
      return analyze_call(cast_function(expression.arguments[0]->type, type), std::move(arguments), type,
                          expression.kind == kTryCast);
    case kColumn:
      facts = columns[expression.column].facts;
      break;
    case kConstant:
      facts = constant_facts(expression.value);
      break;
    case kCase:
    case kCoalesce:
      facts = choice_facts(expression.kind, type, arguments);
      break;
    default:
      facts = condition_facts(expression, arguments);
  }
  return {.arguments = std::move(arguments), .type = type, .facts = std::move(facts)};
}

ValueFacts derive_facts(const Expression& expression, const ColumnTable& columns) {
  bool may_fail = false;
  return analyze_tree(expression, columns, may_fail).facts;
}

bool can_fail(const Expression& expression, const ColumnTable& columns) {
  bool may_fail = false;
  analyze_tree(expression, columns, may_fail);
  return may_fail;
}

}  // namespace tiercel
