#include "optimizer/rules/derived_predicates.h"

#include <algorithm>

#include "common/system.h"
#include "optimizer/support/expressions.h"
#include "optimizer/support/simplifier.h"

namespace tiercel {
namespace {

// The columns that equalities tie together.
class EqualColumns {
 public:
  explicit EqualColumns(const ExprList& conditions) {
    for (const ExprPtr& condition : conditions) {
      if (!is_comparison(condition, Comparison::kEqual)) continue;
      const auto left = key_column(condition->arguments[0]);
      const auto right = key_column(condition->arguments[1]);
      if (left && right) merge(class_of(*left), class_of(*right));
    }
  }

  const std::vector<ColumnList>& classes() const { return classes_; }
  ColumnList equal_to(ColumnId column) const {
    const auto found = indexes_.find(column);
    return found == indexes_.end() ? ColumnList{} : classes_[found->second];
  }

 private:
  std::size_t class_of(ColumnId column) {
    const auto [entry, is_new] = indexes_.emplace(column, classes_.size());
    if (is_new) classes_.push_back({column});
    return entry->second;
  }

  void merge(std::size_t kept, std::size_t emptied) {
    if (kept == emptied) return;
    if (classes_[kept].size() < classes_[emptied].size()) std::swap(kept, emptied);
    for (const ColumnId column : std::exchange(classes_[emptied], {})) {
      indexes_[column] = kept;
      classes_[kept].push_back(column);
    }
  }

  std::unordered_map<ColumnId, std::size_t> indexes_;
  std::vector<ColumnList> classes_;
};

// A column compared with constants. Such a test cannot tell equal values apart, as a function might 0.0 and -0.0.
bool tests_column_against_constants(const ExprPtr& condition) {
  const ExprList& arguments = condition->arguments;
  return (condition->kind == ExpressionKind::kCompare || condition->kind == ExpressionKind::kIn) &&
         is_column(arguments[0]) && std::all_of(arguments.begin() + 1, arguments.end(), is_constant);
}

ExprPtr same_test_on(ColumnId column, const ExprPtr& condition, const ColumnTable& columns) {
  ExprList constants(condition->arguments.begin() + 1, condition->arguments.end());
  if (condition->kind == ExpressionKind::kIn) {
    return simplify_in(make_in(columns.reference(column), std::move(constants)), columns);
  }
  return simplify_comparison(make_compare(condition->comparison, columns.reference(column), constants[0]), columns);
}

// Bounds each column by the range that all have in common, where that cuts off a good part of its own.
void derive_from_ranges(const ColumnList& equal, const ColumnTable& columns, ExprList& derived) {
  if (equal.empty() || !columns[equal[0]].type.is_integral()) return;
  IntegerRange common;
  for (const ColumnId column : equal) common = common.intersect(columns[column].facts.range);
  if (common.empty()) return;
  for (const ColumnId column : equal) {
    const ColumnInfo& info = columns[column];
    const IntegerRange& own = info.facts.range;
    if (own == info.type.range() || common.span() >= own.span() / 2) continue;
    const auto bound = [&](Comparison comparison, Int128 value) {
      derived.push_back(
          make_compare(comparison, columns.reference(column), make_constant(Value::integral(info.type, value))));
    };
    if (common.min > own.min) bound(Comparison::kGreaterEqual, common.min);
    if (common.max < own.max) bound(Comparison::kLessEqual, common.max);
  }
}

}  // namespace

ExprList derive_across_equalities(const ExprList& equalities, const ExprList& conditions, const ColumnTable& columns) {
  const EqualColumns equal(equalities);
  ExprList derived;
  for (const ExprPtr& condition : conditions) {
    if (!tests_column_against_constants(condition)) continue;
    const ColumnId tested = condition->arguments[0]->column;
    for (const ColumnId other : equal.equal_to(tested)) {
      if (other != tested) derived.push_back(same_test_on(other, condition, columns));
    }
  }
  for (const ColumnList& members : equal.classes()) derive_from_ranges(members, columns, derived);
  std::erase_if(derived, [&](const ExprPtr& condition) { return is_pinned(condition, columns); });
  return derived;
}

ExprPtr derive_from_disjunction(const ExprPtr& condition, const ColumnSet& side, const ColumnTable& columns) {
  check_stack_space();
  if (uses_only(condition, side)) return is_pinned(condition, columns) ? nullptr : condition;
  const bool is_or = condition->kind == ExpressionKind::kOr;
  if (!is_or && condition->kind != ExpressionKind::kAnd) return nullptr;
  ExprList implied;
  for (const ExprPtr& operand : condition->arguments) {
    ExprPtr part = derive_from_disjunction(operand, side, columns);
    if (!part && is_or) return nullptr;
    if (part) implied.push_back(std::move(part));
  }
  if (implied.empty()) return nullptr;
  return is_or ? simplify_or(implied, columns) : simplify_and(implied);
}

}  // namespace tiercel
