// + - * / // %, on numbers, dates and intervals.
#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "functions/families.h"
#include "functions/integer_arithmetic.h"
#include "functions/row_adapter.h"
#include "functions/trends.h"

namespace tiercel {
namespace {

using enum TypeId;
using Overloads = std::vector<ScalarFunction>;

constexpr TypeId kFloatTypes[] = {kFloat, kDouble};
constexpr TypeId kDecimalType[] = {kDecimal};
constexpr int kMaxInt64Precision = 18;

void bind_decimal_sum(Binding& binding) {
  const Type a = binding.parameters[0];
  const Type b = binding.parameters[1];
  const int scale = std::max(a.scale(), b.scale());
  const int precision = std::max(whole_digits(a), whole_digits(b)) + scale + 1;
  binding.result = Type::decimal(std::min(precision, kMaxDecimalPrecision), scale);
  binding.parameters = {binding.result, binding.result};
}

// A product of two decimals that fit 64 bits is held to 64 bits itself.
void bind_decimal_product(Binding& binding) {
  const Type a = binding.parameters[0];
  const Type b = binding.parameters[1];
  const int scale = a.scale() + b.scale();
  if (scale > kMaxDecimalPrecision) {
    throw Error(ErrorCode::kOutOfRange, "the product of {} and {} needs scale {}, which is out of range", a.name(),
                b.name(), scale)
        .hint("cast an operand to DOUBLE, or to a DECIMAL with fewer places");
  }
  const bool narrow = std::max(a.precision(), b.precision()) <= kMaxInt64Precision && scale < kMaxInt64Precision;
  binding.result =
      Type::decimal(std::min(a.precision() + b.precision(), narrow ? kMaxInt64Precision : kMaxDecimalPrecision), scale);
}

void bind_decimal_remainder(Binding& binding) {
  const Type a = binding.parameters[0];
  const Type b = binding.parameters[1];
  const int scale = std::max(a.scale(), b.scale());
  const int precision = std::max(whole_digits(a), whole_digits(b)) + scale;
  binding.result = precision > kMaxDecimalPrecision ? Type(kDouble) : Type::decimal(precision, scale);
  binding.parameters = {binding.result, binding.result};
}

template <Arithmetic kOperation>
Vector float_arithmetic(const Call& call) {
  return compute_arithmetic(kOperation, call.arguments[0], call.arguments[1], call.arguments[0].lane, call.row_count,
                            call.arena);
}

template <Arithmetic kOperation>
Overloads on_numbers(std::string_view core) {
  ScalarFunction exact = {
      .parameters = {kAnyType, kAnyType},
      .kernel = [](const Call& call) { return compute_checked(kOperation, call); },
      .analyze =
          [](CallSite& site) { site.expect_range(result_range(kOperation, site.range_of(0), site.range_of(1))); },
      .core = core,
      .is_cheap = true};
  Overloads overloads;
  add_for_types(overloads, kIntegerTypes, exact);
  exact.bind = kOperation == Arithmetic::kMultiply ? bind_decimal_product : bind_decimal_sum;
  add_for_types(overloads, kDecimalType, exact);
  add_for_types(overloads, kFloatTypes,
                {.parameters = {kAnyType, kAnyType}, .kernel = float_arithmetic<kOperation>, .is_cheap = true});
  return overloads;
}

ScalarFunction checked(std::vector<Type> parameters, Type result, std::string_view core, Kernel kernel) {
  return {.parameters = std::move(parameters), .result = result, .kernel = kernel, .core = core, .can_fail = true};
}

// The date is the argument at kDateIndex, and the other counts days.
template <Arithmetic kOperation, std::size_t kDateIndex>
ScalarFunction shift_date() {
  const Kernel kernel = [](const Call& call) {
    if (!call.site.can_fail) return compute_checked(kOperation, call);
    return map_rows<std::int32_t, std::int32_t>(call, [](std::int32_t a, std::int32_t b) {
      const std::int64_t days = kDateIndex == 0 ? b : a;
      return core::add_days(kDateIndex == 0 ? a : b, kOperation == Arithmetic::kAdd ? days : -days);
    });
  };
  ScalarFunction function = checked({kInteger, kInteger}, kDate, "add_days", kernel);
  function.parameters[kDateIndex] = kDate;
  function.analyze = [](CallSite& site) {
    const IntegerRange results = *result_range(kOperation, site.range_of(0), site.range_of(1));
    const IntegerRange all = results.unite(site.range_of(kDateIndex));
    if (core::is_finite_date(all.min) && core::is_finite_date(all.max)) site.expect_range(results);
  };
  return function;
}

template <int kSign>
void analyze_shifted_timestamp(CallSite& site) {
  const Value* interval = site.arguments[1].constant;
  if (interval == nullptr || interval->is_null()) return;
  const auto shift = [&](Int128 micros) {
    return core::add_interval(static_cast<std::int64_t>(micros), interval->as_interval(), kSign);
  };
  const auto first = shift(site.range_of(0).min);
  const auto last = shift(site.range_of(0).max);
  // Stopping at the end of a month can put a later time ahead of an earlier one, but by less than a day.
  const IntegerRange results = {Int128{first.value} - core::kMicrosPerDay, Int128{last.value} + core::kMicrosPerDay};
  if (first.ok() && last.ok() && core::finite_timestamp(results.min).ok() && core::finite_timestamp(results.max).ok()) {
    site.expect_range(results);
  }
}

template <int kSign>
void add_interval_overloads(Overloads& overloads) {
  overloads.push_back(checked({kTimestamp, kInterval}, kTimestamp, "add_interval",
                              per_row([](std::int64_t a, Interval b) { return core::add_interval(a, b, kSign); })));
  overloads.back().analyze = analyze_shifted_timestamp<kSign>;
  overloads.push_back(
      {{kTime, kInterval}, kTime, per_row([](std::int64_t a, Interval b) { return core::add_to_time(a, b, kSign); })});
  overloads.push_back(checked({kInterval, kInterval}, kInterval, "add_intervals",
                              per_row([](Interval a, Interval b) { return core::add_intervals(a, b, kSign); })));
}

core::Checked<std::int64_t> date_at(std::int32_t date, std::int64_t time) {
  const core::Checked<std::int64_t> midnight = core::date_to_timestamp(date);
  return midnight.ok() ? core::add_interval(midnight.value, {0, 0, time}, 1) : midnight;
}

Overloads plus_overloads() {
  Overloads overloads = on_numbers<Arithmetic::kAdd>("add");
  const ScalarFunction identity = {.parameters = {kAnyType}, .analyze = [](CallSite& site) {
                                     site.facts = site.arguments[0].facts;
                                     site.is_identity = true;
                                   }};
  add_for_types(overloads, kIntegerTypes, identity);
  add_for_types(overloads, kDecimalType, identity);
  add_for_types(overloads, kFloatTypes, identity);
  overloads.push_back(shift_date<Arithmetic::kAdd, 0>());
  overloads.push_back(shift_date<Arithmetic::kAdd, 1>());
  add_interval_overloads<1>(overloads);
  overloads.push_back(checked({kInterval, kTimestamp}, kTimestamp, "add_interval",
                              per_row([](Interval a, std::int64_t b) { return core::add_interval(b, a, 1); })));
  overloads.push_back(
      {{kInterval, kTime}, kTime, per_row([](Interval a, std::int64_t b) { return core::add_to_time(b, a, 1); })});
  overloads.push_back(
      checked({kDate, kTime}, kTimestamp, "", per_row([](std::int32_t a, std::int64_t b) { return date_at(a, b); })));
  overloads.push_back(
      checked({kTime, kDate}, kTimestamp, "", per_row([](std::int64_t a, std::int32_t b) { return date_at(b, a); })));
  return overloads;
}

Vector negate_exactly(const Call& call) {
  const IntegerRange limits = call.site.type.range();
  if (const auto range = argument_within(call, 0, {-limits.max, limits.min == 0 ? 0 : limits.max})) {
    auto* zero = call.arena.allocate_zeroed<std::int8_t>(1);
    return compute_within(range->unite({-range->max, -range->min}), Arithmetic::kSubtract,
                          {.data = zero, .form = VectorForm::kConstant}, call.arguments[0], call);
  }
  return map_rows<Int128>(call, [&](Int128 x) { return core::within(core::subtract(0, x), limits.min, limits.max); });
}

void add_negations(Overloads& overloads) {
  const ScalarFunction exact = {
      .parameters = {kAnyType},
      .kernel = negate_exactly,
      .analyze =
          [](CallSite& site) { site.expect_range(result_range(Arithmetic::kSubtract, {0, 0}, site.range_of(0))); },
      .core = "subtract",
      .is_cheap = true};
  add_for_types(overloads, kIntegerTypes, exact);
  add_for_types(overloads, kDecimalType, exact);
  overloads.push_back({{kFloat}, kFloat, per_row([](float x) { return -x; })});
  overloads.push_back({{kDouble}, kDouble, per_row([](double x) { return -x; })});
  overloads.push_back(checked({kInterval}, kInterval, "multiply_interval",
                              per_row([](Interval x) { return core::multiply_interval(x, -1); })));
}

Overloads minus_overloads() {
  Overloads overloads = on_numbers<Arithmetic::kSubtract>("subtract");
  ScalarFunction days_between = overloads.front();
  days_between.parameters = {kDate, kDate};
  days_between.result = kBigInt;
  add_negations(overloads);
  overloads.push_back(shift_date<Arithmetic::kSubtract, 0>());
  overloads.push_back(days_between);
  add_interval_overloads<-1>(overloads);
  overloads.push_back(checked({kTimestamp, kTimestamp}, kInterval, "subtract_timestamps",
                              per_row([](std::int64_t a, std::int64_t b) { return core::subtract_timestamps(a, b); })));
  return overloads;
}

Overloads times_overloads() {
  Overloads overloads = on_numbers<Arithmetic::kMultiply>("multiply");
  overloads.push_back(checked({kInterval, kBigInt}, kInterval, "multiply_interval",
                              per_row([](Interval a, std::int64_t b) { return core::multiply_interval(a, b); })));
  overloads.push_back(checked({kBigInt, kInterval}, kInterval, "multiply_interval",
                              per_row([](std::int64_t a, Interval b) { return core::multiply_interval(b, a); })));
  overloads.push_back(checked({kInterval, kDouble}, kInterval, "scale_interval",
                              per_row([](Interval a, double b) { return core::scale_interval(a, b); })));
  overloads.push_back(checked({kDouble, kInterval}, kInterval, "scale_interval",
                              per_row([](double a, Interval b) { return core::scale_interval(b, a); })));
  return overloads;
}

Overloads divide_overloads() {
  Overloads overloads;
  add_for_types(
      overloads, kFloatTypes,
      {.parameters = {kAnyType, kAnyType}, .kernel = float_arithmetic<Arithmetic::kDivide>, .is_cheap = true});
  overloads.push_back(checked({kInterval, kDouble}, kInterval, "divide_interval",
                              per_row([](Interval a, double b) { return core::divide_interval(a, b); })));
  return overloads;
}

template <bool kWantsRemainder, typename T>
Vector divide_rows(const Call& call) {
  return map_rows<T, T>(call, [min = call.site.type.range().min](T a, T b) {
    return kWantsRemainder ? core::remainder(a, b, min) : core::divide(a, b, min);
  });
}

template <bool kWantsRemainder>
Vector divide_exactly(const Call& call) {
  const IntegerRange divisors = bound_argument(call, 1);
  if (divisors.min == divisors.max && divisors.min > 0 && lane_for(divisors) <= Lane::kInt32 &&
      call.arguments[0].is_flat() && argument_within(call, 0, lane_range(Lane::kInt32))) {
    return divide_by_constant(argument_in_lane(call, 0, Lane::kInt32), static_cast<std::int32_t>(divisors.min),
                              kWantsRemainder, call.row_count, call.arena);
  }
  constexpr IntegerRange kNegatable = {-INT64_MAX, INT64_MAX};
  const bool narrow = call.site.type.full_lane() <= Lane::kInt64 ||
                      (argument_within(call, 0, kNegatable) && argument_within(call, 1, kNegatable));
  return narrow ? divide_rows<kWantsRemainder, std::int64_t>(call) : divide_rows<kWantsRemainder, Int128>(call);
}

bool division_can_fail(const CallSite& site) {
  return site.range_of(1).contains(0) ||
         (site.range_of(1).contains(-1) && site.range_of(0).contains(site.type.range().min));
}

void analyze_quotient(CallSite& site) {
  const IntegerRange a = site.range_of(0);
  const IntegerRange b = site.range_of(1);
  if (b.min > 0) {
    site.facts.range = {std::min(a.min / b.min, a.min / b.max), std::max(a.max / b.min, a.max / b.max)};
  }
  site.can_fail = division_can_fail(site);
}

// A remainder has the sign of the dividend, and is smaller than the divisor.
void analyze_remainder(CallSite& site) {
  const IntegerRange a = site.range_of(0);
  const IntegerRange b = site.range_of(1);
  const auto largest = static_cast<Int128>(std::max({core::magnitude(b.min), core::magnitude(b.max), UInt128{1}}) - 1);
  site.facts.range = a.unite({0, 0}).intersect({-largest, largest});
  site.can_fail = division_can_fail(site);
}

template <typename Float>
Vector divide_floats(const Call& call) {
  return map_rows<Float, Float>(call, [](Float a, Float b) {
    return b == 0 ? core::failure<Float>(core::Status::kDivisionByZero) : core::Checked<Float>{a / b};
  });
}

Overloads quotient_overloads() {
  Overloads overloads;
  add_for_types(overloads, kIntegerTypes,
                {.parameters = {kAnyType, kAnyType},
                 .kernel = divide_exactly<false>,
                 .analyze = analyze_quotient,
                 .core = "divide"});
  overloads.push_back(checked({kFloat, kFloat}, kFloat, "", divide_floats<float>));
  overloads.push_back(checked({kDouble, kDouble}, kDouble, "", divide_floats<double>));
  return overloads;
}

Overloads remainder_overloads() {
  const Kernel of_doubles = per_row([](double a, double b) { return std::fmod(a, b); });
  Overloads overloads;
  ScalarFunction exact = {.parameters = {kAnyType, kAnyType},
                          .kernel = divide_exactly<true>,
                          .analyze = analyze_remainder,
                          .core = "remainder"};
  add_for_types(overloads, kIntegerTypes, exact);
  exact.bind = [](Binding& binding) {
    bind_decimal_remainder(binding);
    if (binding.result == kDouble) ++binding.function;  // The overload for doubles, which is added next.
  };
  add_for_types(overloads, kDecimalType, exact);
  overloads.push_back({{kDouble, kDouble}, kDouble, of_doubles});
  overloads.push_back({{kFloat, kFloat}, kFloat, per_row([](float a, float b) { return std::fmod(a, b); })});
  return overloads;
}

}  // namespace

void register_arithmetic_operators(FunctionRegistry& registry) {
  registry.add_scalar(
      {.name = "+",
       .aliases = {"add"},
       .parameters = "x, y",
       .doc = "The sum of numbers or intervals, or a date or timestamp moved forwards. Fails on overflow.",
       .example = {"DATE '2024-02-28' + 2", "2024-03-01"},
       .trend = sum_trend},
      plus_overloads());
  registry.add_scalar(
      {.name = "-",
       .aliases = {"subtract"},
       .parameters = "[x, ]y",
       .doc = "The difference, or the negation. Two dates differ by days, two timestamps by an interval.",
       .example = {"1 - 0.05", "0.95"},
       .trend = difference_trend},
      minus_overloads());
  registry.add_scalar({.name = "*",
                       .aliases = {"multiply"},
                       .parameters = "x, y",
                       .doc = "The product. The scales of decimals add up. Fails on overflow.",
                       .example = {"1.5 * 0.25", "0.375"},
                       .trend = product_trend},
                      times_overloads());
  registry.add_scalar(
      {.name = "/",
       .parameters = "x, y",
       .doc = "The floating-point quotient, which is infinite or NaN if y is 0; or a part of an interval.",
       .example = {"7 / 2", "3.5"},
       .trend = quotient_trend},
      divide_overloads());
  registry.add_scalar({.name = "//",
                       .aliases = {"divide"},
                       .parameters = "x, y",
                       .doc = "The quotient, rounded towards zero for integers. Fails if y is 0.",
                       .example = {"-7 // 2", "-3"},
                       .trend = quotient_trend},
                      quotient_overloads());
  registry.add_scalar({.name = "%",
                       .aliases = {"mod"},
                       .parameters = "x, y",
                       .doc = "The remainder, with the sign of x. Fails if y is an integer or decimal 0.",
                       .example = {"-7 % 2", "-1"}},
                      remainder_overloads());
}

}  // namespace tiercel
