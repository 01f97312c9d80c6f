// Rewrites an expression into a cheaper one with the same value, which fails on no row on which it did not fail before.
#pragma once

#include "expression/column_table.h"

namespace tiercel {

ExprPtr simplify(const ExprPtr& expression, const ColumnTable& columns, MemoryPool& memory);

// The steps of simplify(). Each takes a node whose arguments are already simple.
ExprPtr simplify_comparison(const ExprPtr& comparison, const ColumnTable& columns);
ExprPtr simplify_in(const ExprPtr& in, const ColumnTable& columns);
ExprPtr simplify_and(const ExprList& operands);
ExprPtr simplify_or(const ExprList& operands, const ColumnTable& columns);
ExprPtr simplify_not(const ExprPtr& operand, const ColumnTable& columns);

}  // namespace tiercel
