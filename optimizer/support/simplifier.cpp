#include "optimizer/support/simplifier.h"

#include <algorithm>

#include "expression/evaluator.h"
#include "optimizer/support/expressions.h"

namespace tiercel {
namespace {

bool is_null_constant(const ExprPtr& expression) { return is_constant(expression) && expression->value.is_null(); }

// An expression that fails is left as it is, since no row may ever reach it.
ExprPtr fold(const ExprPtr& expression, MemoryPool& memory) {
  try {
    return make_constant(evaluate_constant(expression, memory));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory || error.code() == ErrorCode::kInternal) throw;
    return expression;
  }
}

ExprPtr simplify_case(const ExprPtr& expression) {
  const ExprList& arguments = expression->arguments;
  ExprList kept;
  ExprPtr otherwise = arguments.back();
  for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
    if (is_boolean(arguments[i], true)) {
      otherwise = arguments[i + 1];
      break;
    }
    if (!is_constant(arguments[i])) kept.insert(kept.end(), {arguments[i], arguments[i + 1]});
  }
  if (kept.empty()) return otherwise;
  kept.push_back(otherwise);
  return kept.size() == arguments.size() ? expression : with_arguments(*expression, std::move(kept));
}

bool is_never_null(const ExprPtr& expression, const ColumnTable& columns) {
  return (is_column(expression) || is_constant(expression)) && !derive_facts(*expression, columns).nullable;
}

ExprPtr simplify_coalesce(const ExprPtr& expression, const ColumnTable& columns) {
  ExprList kept;
  for (const ExprPtr& argument : expression->arguments) {
    if (is_null_constant(argument)) continue;
    kept.push_back(argument);
    if (is_never_null(argument, columns)) break;
  }
  if (kept.size() == 1) return kept[0];
  return kept.empty() || kept.size() == expression->arguments.size() ? expression
                                                                     : with_arguments(*expression, std::move(kept));
}

ExprPtr simplify_node(const ExprPtr& node, const ColumnTable& columns, MemoryPool& memory) {
  if (is_column(node) || is_constant(node)) return node;
  const ExprList& arguments = node->arguments;
  if (std::ranges::all_of(arguments, is_constant)) return is_volatile(*node) ? node : fold(node, memory);
  if (propagates_null(*node) && std::ranges::any_of(arguments, is_null_constant)) {
    return make_constant(Value::null(node->type));
  }
  switch (node->kind) {
    case ExpressionKind::kCompare:
      return simplify_comparison(node, columns);
    case ExpressionKind::kIn:
      return simplify_in(node, columns);
    case ExpressionKind::kIsNull:
      return is_never_null(arguments[0], columns) ? make_boolean(false) : node;
    case ExpressionKind::kNot:
      return simplify_not(arguments[0], columns);
    case ExpressionKind::kAnd:
      return simplify_and(arguments);
    case ExpressionKind::kOr:
      return simplify_or(arguments, columns);
    case ExpressionKind::kCase:
      return simplify_case(node);
    case ExpressionKind::kCoalesce:
      return simplify_coalesce(node, columns);
    default:
      return node;
  }
}

}  // namespace

ExprPtr simplify(const ExprPtr& expression, const ColumnTable& columns, MemoryPool& memory) {
  return transform(expression, [&](const ExprPtr& node) { return simplify_node(node, columns, memory); });
}

}  // namespace tiercel
