// What rules ask of expressions.
#pragma once

#include <optional>
#include <unordered_map>

#include "optimizer/support/column_set.h"

namespace tiercel {

inline bool is_column(const ExprPtr& expression) { return expression->kind == ExpressionKind::kColumn; }
inline bool is_constant(const ExprPtr& expression) { return expression->kind == ExpressionKind::kConstant; }
inline bool is_comparison(const ExprPtr& expression, Comparison comparison) {
  return expression->kind == ExpressionKind::kCompare && expression->comparison == comparison;
}
// Whether it is that constant, which NULL never is.
bool is_boolean(const ExprPtr& expression, bool value);
ExprPtr make_boolean(bool value);

// Whether nothing can tell equal values apart, as a function can 0.0 and -0.0, or a month and 30 days.
inline bool equal_means_identical(const Type& type) {
  return type.is_integral() || (type.is_string() && !type.is_nested());
}

// A pinned expression can fail or is volatile, so it must not run on rows that it would not have met as written.
bool is_pinned(const ExprPtr& expression, const ColumnTable& columns);

bool uses_any(const ExprPtr& expression, const ColumnSet& columns);
bool uses_only(const ExprPtr& expression, const ColumnSet& columns);
// Each column once.
ColumnList columns_of(const ExprPtr& expression);
// The column whose values the expression passes on unchanged: itself, or under a cast to a wider integer.
std::optional<ColumnId> key_column(const ExprPtr& expression);

// The columns in which a NULL makes the expression NULL.
ColumnSet strict_columns(const ExprPtr& expression);
// The columns in which a NULL keeps the condition from being TRUE.
ColumnSet null_rejected_columns(const ExprPtr& condition);

// `column comparison constant`, with the operands in that order and the constant not NULL.
struct ColumnComparison {
  ColumnId column;
  Comparison comparison;
  const Value* constant;
};
std::optional<ColumnComparison> as_column_comparison(const ExprPtr& condition);
// The values of an integral column that pass, or a superset of them.
IntegerRange passing_range(const ColumnComparison& comparison);

// The operands of an AND, or the condition itself, or nothing for TRUE.
void append_conjuncts(const ExprPtr& condition, ExprList& conjuncts);
// Keeps the first of equal expressions. Volatile ones all stay.
void remove_duplicates(ExprList& expressions);

using Substitution = std::unordered_map<ColumnId, ExprPtr>;
ExprPtr substitute(const ExprPtr& expression, const Substitution& substitution);
// Whether substituting repeats no volatile expression and leaves a tree of modest size. Without the second limit, a
// chain of projections that each use a column twice would grow exponentially.
bool can_substitute(const ExprPtr& expression, const Substitution& substitution);

}  // namespace tiercel
