#include "functions/aggregate/aggregate_function.h"

#include <algorithm>

#include "common/ascii.h"

namespace tiercel {

std::span<const AggregateFunction> aggregate_functions() {
  static const std::vector<AggregateFunction> functions = [] {
    std::vector<AggregateFunction> all;
    add_sum_aggregates(all);
    add_choice_aggregates(all);
    add_statistical_aggregates(all);
    add_regression_aggregates(all);
    add_fold_aggregates(all);
    add_quantile_aggregates(all);
    add_frequency_aggregates(all);
    add_text_aggregates(all);
    add_list_aggregates(all);
    return all;
  }();
  return functions;
}

const AggregateFunction* find_aggregate(std::string_view name) {
  const auto is_name = [&](std::string_view candidate) { return equal_ignoring_case(candidate, name); };
  for (const AggregateFunction& function : aggregate_functions()) {
    if (is_name(function.info.name) || std::ranges::any_of(function.info.aliases, is_name)) return &function;
  }
  return nullptr;
}

bool are_numbers(AggregateArguments arguments) {
  return std::ranges::all_of(arguments, [](const AggregateArgument& argument) {
    return argument.type.is_numeric() || argument.type == TypeId::kNull;
  });
}

ValueFacts first_argument_facts(AggregateArguments arguments, const Type& /*result*/, Int128 /*max_rows*/) {
  return arguments[0].facts;
}

}  // namespace tiercel
