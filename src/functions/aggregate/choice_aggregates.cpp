// The aggregates whose result is one of their inputs: min, max, any_value, first, last, bool_and and bool_or.
#include "functions/aggregate/aggregate_function.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using Recipe = std::optional<AggregateRecipe>;

ValueFacts argument_facts(AggregateArguments arguments, const Type& /*result*/, Int128 /*max_rows*/) {
  return arguments[0].facts;
}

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
  return AggregateRecipe{{type}, type, {&kKind}, finish_chosen, false, argument_facts};
}

template <const AccumulatorKind& kOfIntegers, const AccumulatorKind& kOfAnything>
Recipe choose_extreme(AggregateArguments arguments) {
  if (!is_integer_lane(arguments[0].layout().lane)) return choose_row<kOfAnything>(arguments);
  const Type type = arguments[0].type;
  return AggregateRecipe{{type}, type, {&kOfIntegers}, finish_integer_extreme, true, argument_facts};
}

template <const AccumulatorKind& kKind>
Recipe choose_boolean(AggregateArguments arguments) {
  if (arguments[0].type != TypeId::kBoolean && arguments[0].type != TypeId::kNull) return std::nullopt;
  return AggregateRecipe{{TypeId::kBoolean}, TypeId::kBoolean, {&kKind}, finish_integer_extreme, true, argument_facts};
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
                       .choose = choose_row<kFirstValue>,
                       .ignores_duplicates = true});
  functions.push_back({.info = {.name = "first",
                                .aliases = {"arbitrary"},
                                .parameters = "x",
                                .doc = "The x of the first row to arrive, even if it is NULL.",
                                .example = {"first(x) FROM (VALUES (3), (7)) t(x)", "3"}},
                       .accepts = "ANY",
                       .choose = choose_row<kFirstValueOrNull>,
                       .ignores_duplicates = true});
  functions.push_back({.info = {.name = "last",
                                .parameters = "x",
                                .doc = "The x of the last row to arrive, even if it is NULL.",
                                .example = {"last(x) FROM (VALUES (3), (7)) t(x)", "7"}},
                       .accepts = "ANY",
                       .choose = choose_row<kLastValueOrNull>,
                       .ignores_duplicates = true});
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
