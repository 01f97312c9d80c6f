// An aggregate function is a recipe: the accumulators that it needs, and a step from their states to its result.
// Each family's file has one entry for each function, and aggregate_functions() lists the families.
#pragma once

#include <optional>
#include <vector>

#include "common/scheduler.h"
#include "functions/aggregate/accumulator.h"
#include "functions/registry.h"
#include "types/mask.h"
#include "types/value.h"

namespace tiercel {

using AggregateArguments = std::span<const AggregateArgument>;

// A query's threads, for a finishing step that has much to do.
class TaskRunner {
 public:
  virtual ~TaskRunner() = default;
  virtual std::size_t thread_count() const = 0;
  // As Scheduler::parallel_for(), with a check for interruption before each task.
  virtual void run(std::size_t task_count, Scheduler::Task task) const = 0;
};

struct FinishInput {
  AggregateArguments arguments;
  const Vector* states;  // The columns of each of the recipe's accumulators in turn.
  std::size_t group_count;
  Arena& arena;
  const Value* parameter = nullptr;
  const TaskRunner* tasks = nullptr;
};

// Some frames of a window, whose values can be had by rank.
struct RankedFrames {
  const AggregateArgument& argument;
  const Value& parameter;
  Vector held;                       // The value of every row, from to_held().
  std::span<const RowIndex> counts;  // How many values each frame has.
  FunctionRef<RowIndex(std::size_t frame, std::size_t rank)> row_at;
  Arena& arena;
};

struct AggregateRecipe {
  std::vector<Type> parameters;  // The first arguments are cast to these.
  Type result;
  std::vector<const AccumulatorKind*> accumulators;
  std::function<Vector(const FinishInput& input)> finish;
  // The result of `finish` for a group with no rows is to be replaced with NULL.
  bool null_if_empty = false;
  // What holds for a group of 1 to max_rows rows that the accumulators take. Null if nothing is known.
  ValueFacts (*facts)(AggregateArguments arguments, const Type& result, Int128 max_rows) = nullptr;
  // For an order statistic: the same results over frames, without states.
  Vector (*from_ranks)(const RankedFrames& frames) = nullptr;
};

// The arguments that must be constants, such as a separator. They follow the others, and become one parameter.
struct AggregateConstants {
  std::vector<Type> types;
  std::size_t optional_count = 0;
  Value (*to_parameter)(std::span<const Value> constants) = nullptr;  // Throws if they are not valid.
};

struct AggregateFunction {
  FunctionInfo info;
  std::string_view accepts;  // The parameter types, for messages.
  std::size_t argument_count = 1;
  // Nothing if the types do not fit. The facts may choose the accumulators, but never the types.
  std::function<std::optional<AggregateRecipe>(AggregateArguments arguments)> choose;
  bool ignores_duplicates = false;  // So DISTINCT changes nothing.
  bool zero_if_empty = false;       // Otherwise the result over no rows is NULL.
  bool implies_distinct = false;
  AggregateConstants constants;
  bool takes_item = false;  // Its first argument comes as a list of that one value, so it is packed and never NULL.
};

std::span<const AggregateFunction> aggregate_functions();
// By name or alias, in any case. Null if there is none.
const AggregateFunction* find_aggregate(std::string_view name);

// For recipes: whether all convert to DOUBLE, and the facts of a result that lies within its first argument's.
bool are_numbers(AggregateArguments arguments);
ValueFacts first_argument_facts(AggregateArguments arguments, const Type& result, Int128 max_rows);

void add_sum_aggregates(std::vector<AggregateFunction>& functions);
void add_choice_aggregates(std::vector<AggregateFunction>& functions);
void add_statistical_aggregates(std::vector<AggregateFunction>& functions);
void add_regression_aggregates(std::vector<AggregateFunction>& functions);
void add_fold_aggregates(std::vector<AggregateFunction>& functions);
void add_quantile_aggregates(std::vector<AggregateFunction>& functions);
void add_frequency_aggregates(std::vector<AggregateFunction>& functions);
void add_text_aggregates(std::vector<AggregateFunction>& functions);
void add_list_aggregates(std::vector<AggregateFunction>& functions);
// The held texts of each group, end to end, with input.parameter in between.
Vector finish_joined(const FinishInput& input);

}  // namespace tiercel
