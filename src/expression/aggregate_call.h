// A bound call of an aggregate function.
#pragma once

#include "expression/column_table.h"

namespace tiercel {

struct AggregateFunction;  // One overload in the registry.

struct AggregateCall {
  const AggregateFunction* function = nullptr;
  ExprList arguments;
  ExprPtr filter;  // FILTER (WHERE ...), or null.
  bool distinct = false;
  Type type;
};

bool is_aggregate_name(const FunctionRegistry& functions, std::string_view name);
// Chooses the overload and casts the arguments, or throws an Error without a position. count(*) is "count_star".
AggregateCall make_aggregate(const FunctionRegistry& functions, std::string_view name, ExprList arguments);
// The canonical name: "count_star", "count", "sum", "avg", "min", "max", "any_value", ...
std::string_view function_name(const AggregateCall& call);
// The result over no rows: 0 for a count, otherwise NULL.
Value empty_result(const AggregateCall& call);
// `may_be_empty` says that a group can have no rows, as in an aggregate without GROUP BY.
ValueFacts derive_facts(const AggregateCall& call, const ColumnTable& columns, Int128 max_group_rows,
                        bool may_be_empty);

}  // namespace tiercel
