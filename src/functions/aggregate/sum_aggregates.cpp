// count, sum and avg.

#include "common/error.h"
#include "functions/aggregate/held_rows.h"
#include "functions/aggregate/struct_accumulator.h"

namespace tiercel {
namespace {

using Recipe = std::optional<AggregateRecipe>;

template <typename T>
const T* state_column(const FinishInput& input, std::size_t column) {
  return to_lane(input.states[column], input.group_count, lane_of<T>(), input.arena).template values<T>();
}

Vector finish_state(const FinishInput& input) { return input.states[0]; }

ValueFacts count_facts(AggregateArguments /*arguments*/, const Type& result, Int128 max_rows) {
  return {.range = {1, std::clamp<Int128>(max_rows, 1, result.range().max)}, .nullable = false};
}

Recipe choose_count(AggregateArguments arguments) {
  AggregateRecipe recipe{
      .result = TypeId::kBigInt, .accumulators = {&kRowCount}, .finish = finish_state, .facts = count_facts};
  for (const AggregateArgument& argument : arguments) recipe.parameters.push_back(argument.type);
  return recipe;
}

Int128 saturating_product(Int128 value, Int128 positive) {
  Int128 product = 0;
  if (!__builtin_mul_overflow(value, positive, &product)) return product;
  return value < 0 ? kInt128Min : kInt128Max;
}

ValueFacts sum_facts(AggregateArguments arguments, const Type& result, Int128 max_rows) {
  const IntegerRange& one = arguments[0].facts.range;
  max_rows = std::max<Int128>(max_rows, 1);
  const IntegerRange all{saturating_product(one.min, max_rows), saturating_product(one.max, max_rows)};
  return {.range = one.unite(all).intersect(result.range()), .nullable = false};
}

ValueFacts never_null(AggregateArguments /*arguments*/, const Type& result, Int128 /*max_rows*/) {
  ValueFacts facts = ValueFacts::unknown(result);
  facts.nullable = false;
  return facts;
}

Vector finish_decimal_sum(const FinishInput& input) {
  const Vector sums = input.states[0];
  const Type result = Type::decimal(kMaxDecimalPrecision, input.arguments[0].type.scale());
  if (sums.lane == Lane::kInt128 && !result.range().contains(measure_range(sums, input.group_count))) {
    throw Error(ErrorCode::kOutOfRange, "overflow in a sum: the result does not fit in {}", result.name());
  }
  return sums;
}

// With an ORDER BY, floats are added one by one in that order, so the result is the same on every run.
template <bool kIsMean>
Recipe add_in_order() {
  const auto finish = [](const FinishInput& input) {
    return map_held_groups<double>(input, [](const HeldGroup& group) {
      double sum = 0;
      for (const std::int64_t word : std::span(group.values<std::int64_t>(), group.count()))
        sum += double_of_word(word);
      return kIsMean ? sum / static_cast<double>(group.count()) : sum;
    });
  };
  return AggregateRecipe{{TypeId::kDouble}, TypeId::kDouble, {&kHeldSequence}, finish};
}

Recipe choose_sum(AggregateArguments arguments) {
  const Type type = arguments[0].type;
  if (type.is_floating() && arguments.size() > 1) return add_in_order<false>();
  if (type.is_floating()) {
    return AggregateRecipe{{TypeId::kDouble}, TypeId::kDouble, {&kDoubleSum}, finish_state, true, never_null};
  }
  if (type.id() == TypeId::kDecimal) {
    const Type result = Type::decimal(kMaxDecimalPrecision, type.scale());
    return AggregateRecipe{{type}, result, {&kIntegerSum}, finish_decimal_sum, true, sum_facts};
  }
  if (!type.is_integer() && type != TypeId::kBoolean && type != TypeId::kNull) return std::nullopt;
  return AggregateRecipe{{type}, TypeId::kHugeInt, {&kIntegerSum}, finish_state, true, sum_facts};
}

Recipe choose_count_if(AggregateArguments arguments) {
  if (arguments[0].type != TypeId::kBoolean && arguments[0].type != TypeId::kNull) return std::nullopt;
  return AggregateRecipe{{TypeId::kBoolean}, TypeId::kHugeInt, {&kIntegerSum}, finish_state, true, sum_facts};
}

template <typename Sum, typename Wide>
Vector divide_sums(const FinishInput& input, Wide unit) {
  const Sum* sums = state_column<Sum>(input, 0);
  const auto* counts = state_column<std::int64_t>(input, 1);
  auto* means = input.arena.allocate<double>(input.group_count);
  for (std::size_t i = 0; i < input.group_count; ++i) {
    means[i] = static_cast<double>(static_cast<Wide>(sums[i]) / (static_cast<Wide>(counts[i]) * unit));
  }
  return flat_vector(means);
}

Vector finish_double_mean(const FinishInput& input) { return divide_sums<double>(input, 1.0); }

// Divides in doubles when they hold both operands exactly, and otherwise with more digits.
Vector finish_exact_mean(const FinishInput& input) {
  constexpr Int128 kExact = Int128{1} << 53;
  const Int128 unit = core::power_of_ten(input.arguments[0].type.scale());
  if (IntegerRange{-kExact, kExact}.contains(measure_range(input.states[0], input.group_count)) &&
      measure_range(input.states[1], input.group_count).max <= kExact / unit) {
    return divide_sums<std::int64_t>(input, static_cast<double>(unit));
  }
  return divide_sums<Int128>(input, static_cast<long double>(unit));
}

Vector finish_timestamp_mean(const FinishInput& input) {
  const auto* sums = state_column<Int128>(input, 0);
  const auto* counts = state_column<std::int64_t>(input, 1);
  auto* means = input.arena.allocate<std::int64_t>(input.group_count);
  for (std::size_t i = 0; i < input.group_count; ++i) {
    const std::int64_t count = std::max<std::int64_t>(counts[i], 1);
    means[i] = static_cast<std::int64_t>(sums[i] / count + (sums[i] % count > count / 2 ? 1 : 0));
  }
  return flat_vector(means);
}

struct IntervalMean {
  using Argument = Interval;
  static constexpr bool kIgnoresOrder = true;
  Int128 months;
  Int128 days;
  Int128 micros;
  Int128 count;

  void update(Interval value) { merge({value.months, value.days, value.micros, 1}); }

  void merge(const IntervalMean& later) {
    months += later.months;
    days += later.days;
    micros += later.micros;
    count += later.count;
  }

  // What does not divide evenly moves down to the next smaller unit.
  std::optional<Interval> result() const {
    if (count == 0) return std::nullopt;
    const Int128 days_of_months = months % count * 30;
    const Int128 mean_days = days / count + days_of_months / count;
    const Int128 mean_micros = (micros + (days % count + days_of_months % count) * core::kMicrosPerDay) / count;
    if (!lane_range(Lane::kInt32).contains(mean_days) || !lane_range(Lane::kInt64).contains(mean_micros)) {
      throw Error(ErrorCode::kOutOfRange, "overflow in an average: the result does not fit in INTERVAL");
    }
    return Interval{static_cast<std::int32_t>(months / count), static_cast<std::int32_t>(mean_days),
                    static_cast<std::int64_t>(mean_micros)};
  }
};

Recipe choose_average(AggregateArguments arguments) {
  const Type type = arguments[0].type;
  if (type.is_floating() && arguments.size() > 1) return add_in_order<true>();
  if (type.is_floating() || type == TypeId::kNull) {
    return AggregateRecipe{{TypeId::kDouble}, TypeId::kDouble, {&kDoubleSum, &kRowCount}, finish_double_mean, true,
                           never_null};
  }
  if (type.is_numeric()) {
    return AggregateRecipe{{type}, TypeId::kDouble, {&kIntegerSum, &kRowCount}, finish_exact_mean, true, never_null};
  }
  if (type == TypeId::kDate || type == TypeId::kTime || type.is_timestamp()) {
    const Type mean = type == TypeId::kTime || type == TypeId::kTimestampTz ? type : TypeId::kTimestamp;
    return AggregateRecipe{{mean}, mean, {&kIntegerSum, &kRowCount}, finish_timestamp_mean, true, never_null};
  }
  if (type != TypeId::kInterval) return std::nullopt;
  return AggregateRecipe{
      {type}, type, {&kStructState<IntervalMean>}, finish_struct<IntervalMean, &IntervalMean::result>};
}

}  // namespace

void add_sum_aggregates(std::vector<AggregateFunction>& functions) {
  functions.push_back({.info = {.name = "count_star",
                                .doc = "The number of rows. It is usually written count(*).",
                                .example = {"count(*) FROM (VALUES (1), (NULL)) t(x)", "2"}},
                       .accepts = "no arguments",
                       .argument_count = 0,
                       .choose = choose_count,
                       .zero_if_empty = true});
  functions.push_back({.info = {.name = "count",
                                .parameters = "x",
                                .doc = "The number of rows in which x is not NULL.",
                                .example = {"count(x) FROM (VALUES (1), (NULL)) t(x)", "1"}},
                       .accepts = "ANY",
                       .choose = choose_count,
                       .zero_if_empty = true});
  functions.push_back({.info = {.name = "approx_count_distinct",
                                .parameters = "x",
                                .doc = "The number of distinct x. It is exact.",
                                .example = {"approx_count_distinct(x) FROM (VALUES (1), (1), (2)) t(x)", "2"}},
                       .accepts = "ANY",
                       .choose = choose_count,
                       .zero_if_empty = true,
                       .implies_distinct = true});
  functions.push_back({.info = {.name = "count_if",
                                .aliases = {"countif"},
                                .parameters = "condition",
                                .doc = "The number of rows in which the condition is true.",
                                .example = {"count_if(x > 1) FROM (VALUES (1), (2), (3)) t(x)", "2"}},
                       .accepts = "BOOLEAN",
                       .choose = choose_count_if});
  functions.push_back({.info = {.name = "sum",
                                .parameters = "x",
                                .doc = "The total of x. Integers and decimals are exact, and fail past 128 bits.",
                                .example = {"sum(x) FROM (VALUES (1.5), (2.25)) t(x)", "3.75"}},
                       .accepts = "a number or BOOLEAN",
                       .choose = choose_sum});
  functions.push_back({.info = {.name = "avg",
                                .aliases = {"mean"},
                                .parameters = "x",
                                .doc = "The arithmetic mean of x.",
                                .example = {"avg(x) FROM (VALUES (1), (2)) t(x)", "1.5"}},
                       .accepts = "a number, DATE, TIMESTAMP or INTERVAL",
                       .choose = choose_average});
}

}  // namespace tiercel
