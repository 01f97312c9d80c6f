#include "plan/join_inequality.h"

#include <algorithm>

namespace tiercel {
namespace {

bool uses_any_of(const Expression& expression, const ColumnList& columns) {
  bool found = false;
  for_each_column(expression, [&](ColumnId column) { found = found || std::ranges::count(columns, column) > 0; });
  return found;
}

// The lesser operand of an inequality, and then the greater.
std::pair<const Expression*, const Expression*> in_order(const Expression& inequality) {
  const bool ascends = inequality.comparison == Comparison::kLess || inequality.comparison == Comparison::kLessEqual;
  return {inequality.arguments[ascends ? 0 : 1].get(), inequality.arguments[ascends ? 1 : 0].get()};
}

}  // namespace

bool is_inequality(const ExprPtr& condition) {
  return condition->kind == ExpressionKind::kCompare && condition->comparison >= Comparison::kLess &&
         condition->comparison <= Comparison::kGreaterEqual;
}

std::optional<JoinInequality> as_join_inequality(const ExprPtr& condition, const ColumnList& left,
                                                 const ColumnList& right) {
  if (!is_inequality(condition) || is_volatile(*condition)) return std::nullopt;
  const auto are_sides = [&](const Expression& of_left, const Expression& of_right) {
    return uses_any_of(of_left, left) && !uses_any_of(of_left, right) && uses_any_of(of_right, right) &&
           !uses_any_of(of_right, left);
  };
  const ExprList& operands = condition->arguments;
  if (are_sides(*operands[0], *operands[1])) return JoinInequality{operands[0], condition->comparison, operands[1]};
  if (!are_sides(*operands[1], *operands[0])) return std::nullopt;
  return JoinInequality{operands[1], mirror(condition->comparison), operands[0]};
}

bool has_inequality(const PlanNode& join_node) {
  return std::ranges::any_of(join_node.as<Join>()->conditions, [&](const ExprPtr& condition) {
    return as_join_inequality(condition, join_node.inputs[0]->outputs, join_node.inputs[1]->outputs).has_value();
  });
}

bool bound_a_band(const ExprPtr& one, const ExprPtr& other) {
  if (!is_inequality(one) || !is_inequality(other)) return false;
  const auto [one_lesser, one_greater] = in_order(*one);
  const auto [other_lesser, other_greater] = in_order(*other);
  for (const Expression* operand : {one_lesser, one_greater, other_lesser, other_greater}) {
    if (operand->kind == ExpressionKind::kConstant) return false;
  }
  return same_expression(*one_greater, *other_lesser) || same_expression(*other_greater, *one_lesser);
}

}  // namespace tiercel
