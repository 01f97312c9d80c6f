// An aggregate function is a recipe: the accumulators that it needs, and a step from their states to its result.
// Each family's file has one entry for each function, and aggregate_functions() lists the families.
#pragma once

#include <optional>
#include <vector>

#include "functions/aggregate/accumulator.h"
#include "functions/registry.h"

namespace tiercel {

using AggregateArguments = std::span<const AggregateArgument>;

struct FinishInput {
  AggregateArguments arguments;
  const Vector* states;  // The columns of each of the recipe's accumulators in turn.
  std::size_t group_count;
  Arena& arena;
};

struct AggregateRecipe {
  std::vector<Type> parameters;  // The arguments are cast to these.
  Type result;
  std::vector<const AccumulatorKind*> accumulators;
  Vector (*finish)(const FinishInput& input);
  // The result of `finish` for a group with no rows is to be replaced with NULL.
  bool null_if_empty = false;
  // What holds for a group of 1 to max_rows rows that the accumulators take. Null if nothing is known.
  ValueFacts (*facts)(AggregateArguments arguments, const Type& result, Int128 max_rows) = nullptr;
};

struct AggregateFunction {
  FunctionInfo info;
  std::string_view accepts;  // The parameter types, for messages.
  std::size_t argument_count = 1;
  // Nothing if the types do not fit. The facts may choose the accumulators, but never the types.
  std::optional<AggregateRecipe> (*choose)(AggregateArguments arguments);
  bool ignores_duplicates = false;  // So DISTINCT changes nothing.
  bool zero_if_empty = false;       // Otherwise the result over no rows is NULL.
};

std::span<const AggregateFunction> aggregate_functions();
// By name or alias, in any case. Null if there is none.
const AggregateFunction* find_aggregate(std::string_view name);

void add_sum_aggregates(std::vector<AggregateFunction>& functions);
void add_choice_aggregates(std::vector<AggregateFunction>& functions);
void add_statistical_aggregates(std::vector<AggregateFunction>& functions);

}  // namespace tiercel
