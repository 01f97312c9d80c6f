// How a bound aggregate lays out its arguments:
//
//   the function's own arguments, [its parameter], [an ORDER BY key, its direction]...
//
// The parameter and the directions are constants. As all that shapes a call is an argument, a rewrite that visits,
// moves or compares arguments needs to know nothing of ordered aggregates.
#pragma once

#include "expression/window_call.h"
#include "functions/aggregate/aggregate_function.h"

namespace tiercel {

struct AggregateParts {
  AggregateParts(const AggregateFunction& function, const ExprList& arguments);

  // The own arguments and then the keys, as accumulators take them.
  ExprList inputs() const;
  // The same with their facts, or without if `columns` is null.
  std::vector<AggregateArgument> describe(const ColumnTable* columns) const;

  ExprList own;
  std::optional<Value> parameter;
  std::vector<OrderExpression> order;
};

// Whether the result, rounding aside, does not depend on the order in which the rows come.
bool ignores_order(const AggregateCall& call);
// The aggregate that combines the call's results over parts of a group, or "" if there is none.
std::string_view merge_function(const AggregateCall& call);
// Adds the keys that can matter.
void add_order(AggregateCall& call, std::span<const OrderExpression> keys);

}  // namespace tiercel
