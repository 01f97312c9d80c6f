#include "optimizer/support/expressions.h"

#include <algorithm>

#include "common/system.h"

namespace tiercel {
namespace {

constexpr std::ptrdiff_t kMaxSubstitutedNodes = 256;

// Takes the nodes of the tree from the budget, and stops once that is spent.
void spend_nodes(const Expression& expression, std::ptrdiff_t& budget) {
  if (--budget < 0) return;
  for (const ExprPtr& argument : expression.arguments) spend_nodes(*argument, budget);
}

void add_strict_columns(const Expression& expression, ColumnSet& columns) {
  check_stack_space();
  if (expression.kind == ExpressionKind::kColumn) {
    columns.insert(expression.column);
  } else if (expression.kind == ExpressionKind::kIn) {
    add_strict_columns(*expression.arguments[0], columns);
  } else if (propagates_null(expression)) {
    for (const ExprPtr& argument : expression.arguments) add_strict_columns(*argument, columns);
  }
}

}  // namespace

bool is_boolean(const ExprPtr& expression, bool value) {
  return is_constant(expression) && !expression->value.is_null() && expression->value.as_boolean() == value;
}

ExprPtr make_boolean(bool value) { return make_constant(Value::boolean(value)); }

bool is_pinned(const ExprPtr& expression, const ColumnTable& columns) {
  return is_volatile(*expression) || can_fail(*expression, columns);
}

bool uses_any(const ExprPtr& expression, const ColumnSet& columns) {
  bool found = false;
  for_each_column(*expression, [&](ColumnId column) { found |= columns.contains(column); });
  return found;
}

bool uses_only(const ExprPtr& expression, const ColumnSet& columns) {
  bool all = true;
  for_each_column(*expression, [&](ColumnId column) { all &= columns.contains(column); });
  return all;
}

ColumnList columns_of(const ExprPtr& expression) {
  ColumnList columns;
  for_each_column(*expression, [&](ColumnId column) { columns.push_back(column); });
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

std::optional<ColumnId> key_column(const ExprPtr& expression) {
  if (is_column(expression)) return expression->column;
  if (expression->kind != ExpressionKind::kCast) return std::nullopt;
  const ExprPtr& argument = expression->arguments[0];
  if (is_column(argument) && argument->type.is_integer() && expression->type.is_integer() &&
      expression->type.range().contains(argument->type.range())) {
    return argument->column;
  }
  return std::nullopt;
}

ColumnSet strict_columns(const ExprPtr& expression) {
  ColumnSet columns;
  add_strict_columns(*expression, columns);
  return columns;
}

ColumnSet null_rejected_columns(const ExprPtr& condition) {
  check_stack_space();
  const ExprList& arguments = condition->arguments;
  if (condition->kind == ExpressionKind::kNot && arguments[0]->kind == ExpressionKind::kIsNull) {
    return strict_columns(arguments[0]->arguments[0]);
  }
  if (condition->kind != ExpressionKind::kAnd && condition->kind != ExpressionKind::kOr) {
    return strict_columns(condition);
  }
  ColumnSet columns = null_rejected_columns(arguments[0]);
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if (condition->kind == ExpressionKind::kAnd) {
      columns.insert_all(null_rejected_columns(arguments[i]));
    } else {
      columns.intersect(null_rejected_columns(arguments[i]));
    }
  }
  return columns;
}

std::optional<ColumnComparison> as_column_comparison(const ExprPtr& condition) {
  if (condition->kind != ExpressionKind::kCompare || !propagates_null(*condition)) return std::nullopt;
  const ExprPtr& left = condition->arguments[0];
  const ExprPtr& right = condition->arguments[1];
  if (!is_column(left) || !is_constant(right) || right->value.is_null()) return std::nullopt;
  return ColumnComparison{left->column, condition->comparison, &right->value};
}

IntegerRange passing_range(const ColumnComparison& comparison) {
  const Int128 bound = comparison.constant->as_integral();
  switch (comparison.comparison) {
    case Comparison::kEqual:
      return {bound, bound};
    case Comparison::kLess:
      return {kInt128Min, bound == kInt128Min ? bound : bound - 1};
    case Comparison::kLessEqual:
      return {kInt128Min, bound};
    case Comparison::kGreater:
      return {bound == kInt128Max ? bound : bound + 1, kInt128Max};
    case Comparison::kGreaterEqual:
      return {bound, kInt128Max};
    default:
      return {};
  }
}

void append_conjuncts(const ExprPtr& condition, ExprList& conjuncts) {
  check_stack_space();
  if (condition->kind == ExpressionKind::kAnd) {
    for (const ExprPtr& operand : condition->arguments) append_conjuncts(operand, conjuncts);
  } else if (!is_boolean(condition, true)) {
    conjuncts.push_back(condition);
  }
}

void remove_duplicates(ExprList& expressions) {
  if (expressions.size() < 2) return;
  std::unordered_multimap<std::uint64_t, const Expression*> seen;
  ExprList kept;
  for (ExprPtr& expression : expressions) {
    const std::uint64_t hash = hash_expression(*expression);
    const auto [first, last] = seen.equal_range(hash);
    const auto is_same = [&](const auto& entry) { return same_expression(*entry.second, *expression); };
    if (std::any_of(first, last, is_same)) continue;
    if (!is_volatile(*expression)) seen.emplace(hash, expression.get());
    kept.push_back(std::move(expression));
  }
  expressions = std::move(kept);
}

ExprPtr substitute(const ExprPtr& expression, const Substitution& substitution) {
  if (substitution.empty()) return expression;
  return transform(expression, [&](const ExprPtr& node) {
    const auto found = is_column(node) ? substitution.find(node->column) : substitution.end();
    return found == substitution.end() ? node : found->second;
  });
}

bool can_substitute(const ExprPtr& expression, const Substitution& substitution) {
  std::ptrdiff_t budget = kMaxSubstitutedNodes;
  bool grows = false;
  bool repeats_volatile = false;
  for_each_column(*expression, [&](ColumnId column) {
    const auto found = substitution.find(column);
    if (found == substitution.end() || is_column(found->second) || is_constant(found->second)) return;
    grows = true;
    spend_nodes(*found->second, budget);
    repeats_volatile |= budget >= 0 && is_volatile(*found->second);
  });
  if (grows) spend_nodes(*expression, budget);
  return budget >= 0 && !repeats_volatile;
}

}  // namespace tiercel
