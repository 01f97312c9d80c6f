#include "expression/aggregate_call.h"

#include "expression/aggregate_arguments.h"
#include "expression/evaluator.h"
#include "functions/typing.h"

namespace tiercel {
namespace {

[[noreturn]] void throw_wrong_arguments(const AggregateFunction& function, const ExprList& arguments) {
  std::vector<Type> types;
  for (const ExprPtr& argument : arguments) types.push_back(argument->type);
  const std::string candidates[] = {std::string(function.accepts)};
  throw_no_overload(function.info.name, types, candidates);
}

// Takes the constants off the end of the arguments.
Value take_parameter(const AggregateFunction& function, ExprList& arguments) {
  MemoryPool memory;
  std::vector<Value> constants;
  for (std::size_t i = function.argument_count; i < arguments.size(); ++i) {
    const ExprPtr& argument = arguments[i];
    const Type& type = function.constants.types[constants.size()];
    if (!argument_cost({argument->type, &argument->value, argument->is_literal}, type))
      throw_wrong_arguments(function, arguments);
    bool varies = is_volatile(*argument);
    for_each_column(*argument, [&](ColumnId) { varies = true; });
    if (varies)
      throw Error(ErrorCode::kInvalidQuery, "argument {} of {}() must be a constant", i + 1, function.info.name);
    constants.push_back(evaluate_constant(make_cast(argument, type), memory));
  }
  arguments.resize(function.argument_count);
  return function.constants.to_parameter(constants);
}

}  // namespace

bool is_aggregate_name(const FunctionRegistry& functions, std::string_view name) {
  return find_aggregate(name) != nullptr || functions.has_host_aggregate(name);
}

AggregateCall make_aggregate(const FunctionRegistry& functions, std::string_view name, ExprList arguments) {
  const AggregateFunction* function = find_aggregate(name);
  if (function == nullptr) {
    std::vector<Operand> operands;
    for (const ExprPtr& argument : arguments) {
      operands.push_back({argument->type, &argument->value, argument->is_literal});
    }
    function = functions.find_host_aggregate(name, operands);
  }
  if (function == nullptr) functions.throw_unknown_function(name);
  if (arguments.empty() && function->info.name == "count") function = find_aggregate("count_star");
  if (arguments.size() == function->argument_count + 1 && arguments.back()->type.is_integer()) {
    // min(x, n) and its kin are other functions, which give lists.
    if (const AggregateFunction* several = find_aggregate(fmt::format("{}_n", function->info.name))) {
      if (function->argument_count == 2)
        arguments = {make_call(functions, "row", {arguments[1], arguments[0]}), arguments[2]};
      function = several;
    }
  }
  if (function->takes_item && !arguments.empty()) arguments[0] = make_call(functions, "list_value", {arguments[0]});
  const std::size_t most = function->argument_count + function->constants.types.size();
  if (arguments.size() > most || arguments.size() < most - function->constants.optional_count)
    throw_wrong_arguments(*function, arguments);

  std::vector<AggregateArgument> typed;
  for (const ExprPtr& argument : std::span(arguments).first(function->argument_count))
    typed.push_back({argument->type, ValueFacts::unknown(argument->type)});
  const std::optional<AggregateRecipe> recipe = function->choose(typed);
  if (!recipe) throw_wrong_arguments(*function, arguments);
  if (function->constants.to_parameter != nullptr) {
    Value parameter = take_parameter(*function, arguments);
    arguments.push_back(make_constant(std::move(parameter)));
  }
  for (std::size_t i = 0; i < recipe->parameters.size(); ++i)
    arguments[i] = make_cast(arguments[i], recipe->parameters[i]);
  return {.function = function,
          .arguments = std::move(arguments),
          .distinct = function->implies_distinct,
          .type = recipe->result};
}

std::string_view function_name(const AggregateCall& call) { return call.function->info.name; }

Value empty_result(const AggregateCall& call) {
  if (!call.function->zero_if_empty) return Value::null(call.type);
  return call.type.is_floating() ? Value::floating(call.type, 0) : Value::integral(call.type, 0);
}

ValueFacts derive_facts(const AggregateCall& call, const ColumnTable& columns, Int128 max_group_rows,
                        bool may_be_empty) {
  const std::vector<AggregateArgument> arguments = AggregateParts(*call.function, call.arguments).describe(&columns);
  may_be_empty = may_be_empty || call.filter != nullptr;
  for (const AggregateArgument& argument : arguments) may_be_empty = may_be_empty || argument.facts.nullable;
  const std::optional<AggregateRecipe> recipe = call.function->choose(arguments);
  TIERCEL_CHECK(recipe.has_value());
  if (recipe->facts == nullptr) return ValueFacts::unknown(call.type);

  ValueFacts facts = recipe->facts(arguments, call.type, max_group_rows);
  if (may_be_empty && call.function->zero_if_empty) {
    facts.range = facts.range.unite({0, 0});
  } else if (may_be_empty) {
    facts.nullable = true;
  }
  return facts;
}

}  // namespace tiercel
