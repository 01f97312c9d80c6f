// Recognizes the conditions that a join can answer by searching a sorted build side.
#pragma once

#include "plan/plan.h"

namespace tiercel {

// Whether it compares with <, <=, > or >=.
bool is_inequality(const ExprPtr& condition);

// The condition, if one operand uses the left columns and none of the right, and the other the reverse.
std::optional<JoinInequality> as_join_inequality(const ExprPtr& condition, const ColumnList& left,
                                                 const ColumnList& right);
// Whether one of a join's conditions is such.
bool has_inequality(const PlanNode& join_node);

// Whether the two are inequalities that bound one expression from below and from above, and neither by a constant.
bool bound_a_band(const ExprPtr& one, const ExprPtr& other);

}  // namespace tiercel
