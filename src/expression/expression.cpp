#include "expression/expression.h"

#include <algorithm>

#include "common/system.h"
#include "expression/node_identity.h"
#include "functions/scalar_function.h"
#include "types/core/hash.h"

namespace tiercel {
namespace {

using enum ExpressionKind;

bool is_volatile_call(const Expression& expression) {
  return expression.kind == kCall && expression.function->is_volatile;
}

}  // namespace

Comparison mirror(Comparison comparison) {
  using enum Comparison;
  constexpr Comparison kMirrored[] = {kEqual, kNotEqual,  kGreater,     kGreaterEqual,
                                      kLess,  kLessEqual, kNotDistinct, kDistinct};
  return kMirrored[static_cast<std::size_t>(comparison)];
}

Comparison negate(Comparison comparison) {
  using enum Comparison;
  constexpr Comparison kNegated[] = {kNotEqual,  kEqual, kGreaterEqual, kGreater,
                                     kLessEqual, kLess,  kDistinct,     kNotDistinct};
  return kNegated[static_cast<std::size_t>(comparison)];
}

std::string_view function_name(const Expression& expression) {
  return expression.kind == kCall ? expression.function->info->name : "";
}

bool same_node(const Expression& a, const Expression& b) {
  return a.kind == b.kind && a.type == b.type && a.column == b.column && a.comparison == b.comparison &&
         a.function == b.function && a.arguments.size() == b.arguments.size() && !is_volatile_call(a) &&
         (a.kind != kConstant || a.value == b.value) &&
         (!a.lambda || same_expression(*a.lambda->body, *b.lambda->body));
}

std::uint64_t hash_node(const Expression& expression) {
  const std::uint64_t detail = expression.kind == kConstant ? expression.value.hash()
                               : expression.kind == kCall   ? std::hash<std::string_view>()(function_name(expression))
                               : expression.kind == kColumn ? static_cast<std::uint64_t>(expression.column)
                                                            : static_cast<std::uint64_t>(expression.comparison);
  const auto tag = static_cast<std::uint64_t>(expression.kind) << 8 | static_cast<std::uint64_t>(expression.type.id());
  return core::hash_word(core::combine_hashes(detail, tag));
}

bool same_expression(const Expression& a, const Expression& b) {
  if (&a == &b) return true;
  check_stack_space();
  return same_node(a, b) && std::ranges::equal(a.arguments, b.arguments, [](const ExprPtr& x, const ExprPtr& y) {
           return same_expression(*x, *y);
         });
}

std::uint64_t hash_expression(const Expression& expression) {
  check_stack_space();
  std::uint64_t hash = hash_node(expression);
  for (const ExprPtr& argument : expression.arguments) hash = core::combine_hashes(hash, hash_expression(*argument));
  return core::hash_word(hash);
}

bool is_volatile(const Expression& expression) {
  check_stack_space();
  return is_volatile_call(expression) ||
         std::ranges::any_of(expression.arguments, [](const ExprPtr& argument) { return is_volatile(*argument); });
}

bool propagates_null(const Expression& expression) {
  switch (expression.kind) {
    case kCall:
      return !expression.function->sees_nulls;
    case kCompare:
      return expression.comparison < Comparison::kNotDistinct;
    case kCast:
    case kTryCast:
    case kNot:
      return true;
    default:
      return false;
  }
}

void for_each_column(const Expression& expression, FunctionRef<void(ColumnId)> visit) {
  check_stack_space();
  if (expression.kind == kColumn) visit(expression.column);
  for (const ExprPtr& argument : expression.arguments) for_each_column(*argument, visit);
}

ExprPtr transform(const ExprPtr& expression, FunctionRef<ExprPtr(const ExprPtr&)> rewrite) {
  check_stack_space();
  ExprList arguments;  // Stays empty until one changes.
  for (std::size_t i = 0; i < expression->arguments.size(); ++i) {
    ExprPtr argument = transform(expression->arguments[i], rewrite);
    if (argument == expression->arguments[i]) continue;
    if (arguments.empty()) arguments = expression->arguments;
    arguments[i] = std::move(argument);
  }
  return rewrite(arguments.empty() ? expression : with_arguments(*expression, std::move(arguments)));
}

}  // namespace tiercel
