// A bound call with OVER, apart from the partitioning and order that it shares with others.
#pragma once

#include "expression/aggregate_call.h"
#include "types/frame_shape.h"

namespace tiercel {

struct WindowFunction;  // One entry of the registry.

struct OrderExpression {
  ExprPtr expression;
  bool descending = false;
  bool nulls_first = false;
};

// Null unless the bound is PRECEDING or FOLLOWING.
struct FrameOffset {
  // ROWS and GROUPS: how many, as a BIGINT. RANGE: the value that the order key has at the bound.
  ExprPtr value;
  // RANGE: the order key, in the type of `value`, except that integers may differ in width.
  ExprPtr key;
};

struct WindowCall {
  const WindowFunction* function = nullptr;  // Exactly one of these two is set.
  const AggregateFunction* aggregate = nullptr;
  ExprList arguments;
  ExprPtr filter;
  bool distinct = false;
  bool ignore_nulls = false;
  std::vector<OrderExpression> argument_order;  // Of the rows within each frame.
  FrameShape frame;                             // The whole partition for a function that has no use for one.
  FrameOffset start;
  FrameOffset end;
  Type type;
};

// Chooses a window function or an aggregate and casts the arguments, or throws an Error without a position.
WindowCall make_window_call(const FunctionRegistry& functions, std::string_view name, ExprList arguments);
std::string_view function_name(const WindowCall& call);
// For an aggregate: the same call over a group.
AggregateCall as_aggregate_call(const WindowCall& call);
// Whether it is an aggregate whose result, rounding aside, does not depend on the order of a frame's rows.
bool ignores_order(const WindowCall& call);

void for_each_expression(WindowCall& call, FunctionRef<void(ExprPtr&)> visit);
bool same_order(const OrderExpression& a, const OrderExpression& b);
bool same_call(const WindowCall& a, const WindowCall& b);
ValueFacts derive_facts(const WindowCall& call, const ColumnTable& columns, Int128 max_rows);

}  // namespace tiercel
