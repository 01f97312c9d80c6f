// Conditions that follow from others, and that pushdown can move to where the others cannot go.
#pragma once

#include "optimizer/support/column_set.h"

namespace tiercel {

// a = b AND a < 5  implies  b < 5.  So does a = b alone, when the facts of `a` say that it is below 5.
// The equalities are looked for in `equalities`, and what they carry over in `conditions`.
ExprList derive_across_equalities(const ExprList& equalities, const ExprList& conditions, const ColumnTable& columns);

// (a1 AND b1) OR (a2 AND b2)  implies  a1 OR a2.  Returns such a condition on the columns of `side` alone, or null.
ExprPtr derive_from_disjunction(const ExprPtr& condition, const ColumnSet& side, const ColumnTable& columns);

}  // namespace tiercel
