// The aggregates whose result is one of their inputs: min, max, first, arg_min and their like.
#include "functions/aggregate/aggregate_function.h"
#include "functions/aggregate/best_row.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using Recipe = std::optional<AggregateRecipe>;

Vector finish_chosen(const FinishInput& input) {
  return chosen_values(input.arguments[0].layout(), input.states, input.group_count, input.arena);
}

Vector finish_integer_extreme(const FinishInput& input) {
  const ColumnLayout layout = input.arguments[0].layout();
  return vector_in_layout(to_lane(input.states[0], input.group_count, layout.lane, input.arena).data, nullptr, layout);
}

template <const AccumulatorKind& kKind>
Recipe choose_row(AggregateArguments arguments) {
  const Type type = arguments[0].type;
  return AggregateRecipe{{type}, type, {&kKind}, finish_chosen, false, first_argument_facts};
}

constexpr SortDirection kAscending{.descending = false};
constexpr SortDirection kDescending{.descending = true};
constexpr BestRowRule kFirstInOrder{};
constexpr BestRowRule kLastInOrder{.reverses_order = true};
constexpr BestRowRule kFirstValueInOrder{.skips_null_value = true};
constexpr BestRowRule kLeastKey{.first_direction = kAscending, .skips_null_value = true, .skips_null_key = true};
constexpr BestRowRule kGreatestKey{.first_direction = kDescending, .skips_null_value = true, .skips_null_key = true};
constexpr BestRowRule kLeastKeyOrNull{.first_direction = kAscending, .skips_null_key = true};
constexpr BestRowRule kGreatestKeyOrNull{.first_direction = kDescending, .skips_null_key = true};
constexpr BestRowRule kLeastKeyNullsLast{.first_direction = kAscending};
constexpr BestRowRule kGreatestKeyNullsLast{.first_direction = kDescending};

// Further arguments are the keys of an ORDER BY.
template <const AccumulatorKind& kByArrival, const BestRowRule& kByOrder>
Recipe choose_end(AggregateArguments arguments) {
  return arguments.size() == 1 ? choose_row<kByArrival>(arguments) : choose_row<kBestRow<kByOrder>>(arguments);
}

template <const BestRowRule& kRule>
AggregateFunction by_key(FunctionInfo info) {
  return {.info = std::move(info),
          .accepts = "ANY, ANY",
          .argument_count = 2,
          .choose = choose_row<kBestRow<kRule>>,
          .ignores_duplicates = true};
}

template <const AccumulatorKind& kOfIntegers, const AccumulatorKind& kOfAnything>
Recipe choose_extreme(AggregateArguments arguments) {
  if (!is_integer_lane(arguments[0].layout().lane)) return choose_row<kOfAnything>(arguments);
  const Type type = arguments[0].type;
  return AggregateRecipe{{type}, type, {&kOfIntegers}, finish_integer_extreme, true, first_argument_facts};
}

template <const AccumulatorKind& kKind>
Recipe choose_boolean(AggregateArguments arguments) {
  if (arguments[0].type != TypeId::kBoolean && arguments[0].type != TypeId::kNull) return std::nullopt;
  return AggregateRecipe{{TypeId::kBoolean},  TypeId::kBoolean, {&kKind}, finish_integer_extreme, true,
                         first_argument_facts};
}

}  // namespace

void add_choice_aggregates(std::vector<AggregateFunction>& functions) {
  functions.push_back({.info = {.name = "min",
                                .parameters = "x",
                                .doc = "The least x.",
                                .example = {"min(x) FROM (VALUES ('pear'), ('fig')) t(x)", "fig"}},
                       .accepts = "ANY",
                       .choose = choose_extreme<kIntegerMinimum, kLeastValue>,
                       .ignores_duplicates = true});
  functions.push_back({.info = {.name = "max",
                                .parameters = "x",
                                .doc = "The greatest x. NaN is greater than any number.",
                                .example = {"max(x) FROM (VALUES (3), (7), (NULL)) t(x)", "7"}},
                       .accepts = "ANY",
                       .choose = choose_extreme<kIntegerMaximum, kGreatestValue>,
                       .ignores_duplicates = true});
  functions.push_back({.info = {.name = "any_value",
                                .parameters = "x",
                                .doc = "Some x that is not NULL.",
                                .example = {"any_value(x) FROM (VALUES (NULL), (7)) t(x)", "7"}},
                       .accepts = "ANY",
                       .choose = choose_end<kFirstValue, kFirstValueInOrder>,
                       .ignores_duplicates = true});
  functions.push_back({.info = {.name = "first",
                                .aliases = {"arbitrary"},
                                .parameters = "x",
                                .doc = "The x of the first row to arrive, even if it is NULL.",
                                .example = {"first(x) FROM (VALUES (3), (7)) t(x)", "3"}},
                       .accepts = "ANY",
                       .choose = choose_end<kFirstValueOrNull, kFirstInOrder>,
                       .ignores_duplicates = true});
  functions.push_back({.info = {.name = "last",
                                .parameters = "x",
                                .doc = "The x of the last row to arrive, even if it is NULL.",
                                .example = {"last(x) FROM (VALUES (3), (7)) t(x)", "7"}},
                       .accepts = "ANY",
                       .choose = choose_end<kLastValueOrNull, kLastInOrder>,
                       .ignores_duplicates = true});
  functions.push_back(
      by_key<kLeastKey>({.name = "arg_min",
                         .aliases = {"argmin", "min_by"},
                         .parameters = "x, key",
                         .doc = "The x of the row with the least key, among those in which neither is NULL.",
                         .example = {"arg_min(x, k) FROM (VALUES ('a', 2), (NULL, 1)) t(x, k)", "a"}}));
  functions.push_back(
      by_key<kGreatestKey>({.name = "arg_max",
                            .aliases = {"argmax", "max_by"},
                            .parameters = "x, key",
                            .doc = "The x of the row with the greatest key, among those in which neither is NULL.",
                            .example = {"arg_max(x, k) FROM (VALUES ('a', 2), (NULL, 3)) t(x, k)", "a"}}));
  functions.push_back(
      by_key<kLeastKeyOrNull>({.name = "arg_min_null",
                               .parameters = "x, key",
                               .doc = "The x of the row with the least key, even if that x is NULL.",
                               .example = {"arg_min_null(x, k) FROM (VALUES ('a', 2), ('b', 3)) t(x, k)", "a"}}));
  functions.push_back(
      by_key<kGreatestKeyOrNull>({.name = "arg_max_null",
                                  .parameters = "x, key",
                                  .doc = "The x of the row with the greatest key, even if that x is NULL.",
                                  .example = {"arg_max_null(x, k) FROM (VALUES ('a', 2), ('b', 1)) t(x, k)", "a"}}));
  functions.push_back(
      by_key<kLeastKeyNullsLast>({.name = "arg_min_nulls_last",
                                  .parameters = "x, key",
                                  .doc = "As arg_min_null, but a row whose key is NULL counts if there is no other.",
                                  .example = {"arg_min_nulls_last(x, k) FROM (VALUES ('a', NULL)) t(x, k)", "a"}}));
  functions.push_back(
      by_key<kGreatestKeyNullsLast>({.name = "arg_max_nulls_last",
                                     .parameters = "x, key",
                                     .doc = "As arg_max_null, but a row whose key is NULL counts if there is no other.",
                                     .example = {"arg_max_nulls_last(x, k) FROM (VALUES ('a', NULL)) t(x, k)", "a"}}));
  functions.push_back({.info = {.name = "bool_and",
                                .parameters = "condition",
                                .doc = "Whether the condition is true in every row in which it is not NULL.",
                                .example = {"bool_and(x > 3) FROM (VALUES (3), (7)) t(x)", "false"}},
                       .accepts = "BOOLEAN",
                       .choose = choose_boolean<kIntegerMinimum>,
                       .ignores_duplicates = true});
  functions.push_back({.info = {.name = "bool_or",
                                .parameters = "condition",
                                .doc = "Whether the condition is true in some row.",
                                .example = {"bool_or(x > 3) FROM (VALUES (3), (7)) t(x)", "true"}},
                       .accepts = "BOOLEAN",
                       .choose = choose_boolean<kIntegerMaximum>,
                       .ignores_duplicates = true});
}

}  // namespace tiercel
