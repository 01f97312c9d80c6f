// The identities of AND, OR and NOT, which all hold in three-valued logic:
//
//   (a AND b) OR (a AND c)     =>  a AND (b OR c)
//   x = 1 OR x = 2             =>  x IN (1, 2)
//   NOT (a OR x < y)           =>  NOT a AND x >= y
#include <algorithm>

#include "common/system.h"
#include "optimizer/support/expressions.h"
#include "optimizer/support/simplifier.h"

namespace tiercel {
namespace {

// Flattens the operands and drops neutral and repeated ones. Nothing, if one is the constant that decides the result.
std::optional<ExprList> live_operands(const ExprList& operands, ExpressionKind kind) {
  const bool deciding = kind == ExpressionKind::kOr;
  ExprList live;
  for (const ExprPtr& operand : operands) {
    if (is_boolean(operand, deciding)) return std::nullopt;
    if (operand->kind == kind) {
      live.insert(live.end(), operand->arguments.begin(), operand->arguments.end());
    } else if (!is_boolean(operand, !deciding)) {
      live.push_back(operand);
    }
  }
  remove_duplicates(live);
  return live;
}

// Takes out of each operand the conjuncts that all of them have, and returns those.
ExprList take_common_factors(ExprList& operands, const ColumnTable& columns) {
  std::vector<ExprList> terms(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) append_conjuncts(operands[i], terms[i]);
  ExprList factors;
  for (const ExprPtr& candidate : ExprList(terms[0])) {
    const auto is_candidate = [&](const ExprPtr& conjunct) { return same_expression(*conjunct, *candidate); };
    const auto has_candidate = [&](const ExprList& term) { return std::ranges::any_of(term, is_candidate); };
    if (!std::ranges::all_of(terms, has_candidate) || is_pinned(candidate, columns)) continue;
    for (ExprList& term : terms) std::erase_if(term, is_candidate);
    factors.push_back(candidate);
  }
  if (!factors.empty()) std::ranges::transform(terms, operands.begin(), make_and);
  return factors;
}

// One IN, if the operands all look for one column among constants.
ExprPtr merge_into_list(const ExprList& operands) {
  ExprList list;
  for (const ExprPtr& operand : operands) {
    if (operand->kind != ExpressionKind::kIn && !is_comparison(operand, Comparison::kEqual)) return nullptr;
    const ExprList& arguments = operand->arguments;
    if (!is_column(arguments[0]) || !same_expression(*arguments[0], *operands[0]->arguments[0]) ||
        !std::all_of(arguments.begin() + 1, arguments.end(), is_constant)) {
      return nullptr;
    }
    list.insert(list.end(), arguments.begin() + 1, arguments.end());
  }
  return make_in(operands[0]->arguments[0], std::move(list));
}

}  // namespace

ExprPtr simplify_and(const ExprList& operands) {
  std::optional<ExprList> live = live_operands(operands, ExpressionKind::kAnd);
  return live ? make_and(std::move(*live)) : make_boolean(false);
}

ExprPtr simplify_or(const ExprList& operands, const ColumnTable& columns) {
  std::optional<ExprList> live = live_operands(operands, ExpressionKind::kOr);
  if (!live) return make_boolean(true);
  if (live->size() < 2) return make_or(std::move(*live));
  if (ExprList factors = take_common_factors(*live, columns); !factors.empty()) {
    factors.push_back(simplify_or(*live, columns));
    return simplify_and(factors);
  }
  const ExprPtr list = merge_into_list(*live);
  return list ? list : make_or(std::move(*live));
}

ExprPtr simplify_not(const ExprPtr& operand, const ColumnTable& columns) {
  check_stack_space();
  const ExprList& arguments = operand->arguments;
  if (operand->kind == ExpressionKind::kNot) return arguments[0];
  if (operand->kind == ExpressionKind::kCompare) {
    return make_compare(negate(operand->comparison), arguments[0], arguments[1]);
  }
  if (operand->kind != ExpressionKind::kAnd && operand->kind != ExpressionKind::kOr) return make_not(operand);
  ExprList negated;
  for (const ExprPtr& argument : arguments) negated.push_back(simplify_not(argument, columns));
  return operand->kind == ExpressionKind::kOr ? simplify_and(negated) : simplify_or(negated, columns);
}

}  // namespace tiercel
