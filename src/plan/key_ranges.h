// Cuts a sorted table's order into ranges with about as many rows each, so that they can be sorted one after another.
#pragma once

#include "plan/plan.h"
#include "plan/row_rules.h"

namespace tiercel {

// Conditions on the rules' columns, in the table's order, of which each row meets exactly one. There are none unless
// the first key is a column that is quick to compare, and the source's sample has values of it.
ExprList split_into_key_ranges(const TableSource& source, const RowRules& rules, std::size_t range_count);

}  // namespace tiercel
