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

}  // namespace tiercel
