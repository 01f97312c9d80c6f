#include "expression/aggregate_call.h"

#include "functions/aggregate/aggregate_function.h"

namespace tiercel {
namespace {

[[noreturn]] void throw_wrong_arguments(const AggregateFunction& function, const ExprList& arguments) {
  std::vector<Type> types;
  for (const ExprPtr& argument : arguments) types.push_back(argument->type);
  const std::string candidates[] = {std::string(function.accepts)};
  throw_no_overload(function.info.name, types, candidates);
}

}  // namespace

bool is_aggregate_name(const FunctionRegistry& /*functions*/, std::string_view name) {
  return find_aggregate(name) != nullptr;
}

AggregateCall make_aggregate(const FunctionRegistry& functions, std::string_view name, ExprList arguments) {
  const AggregateFunction* function = find_aggregate(name);
  if (function == nullptr) functions.throw_unknown_function(name);
  if (arguments.empty() && function->info.name == "count") function = find_aggregate("count_star");
  if (arguments.size() != function->argument_count) throw_wrong_arguments(*function, arguments);

  std::vector<AggregateArgument> typed;
  for (const ExprPtr& argument : arguments) typed.push_back({argument->type, ValueFacts::unknown(argument->type)});
  const std::optional<AggregateRecipe> recipe = function->choose(typed);
  if (!recipe) throw_wrong_arguments(*function, arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i] = make_cast(arguments[i], recipe->parameters[i]);
  return {.function = function, .arguments = std::move(arguments), .type = recipe->result};
}

std::string_view function_name(const AggregateCall& call) { return call.function->info.name; }

Value empty_result(const AggregateCall& call) {
  return call.function->zero_if_empty ? Value::integral(call.type, 0) : Value::null(call.type);
}

ValueFacts derive_facts(const AggregateCall& call, const ColumnTable& columns, Int128 max_group_rows,
                        bool may_be_empty) {
  std::vector<AggregateArgument> arguments;
  may_be_empty = may_be_empty || call.filter != nullptr;
  for (const ExprPtr& argument : call.arguments) {
    arguments.push_back({argument->type, derive_facts(*argument, columns)});
    may_be_empty = may_be_empty || arguments.back().facts.nullable;
  }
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
