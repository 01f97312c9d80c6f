// Signs, powers, logarithms and random numbers. Outside its domain, a function of doubles gives NaN or an infinity.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "functions/families.h"
#include "functions/row_adapter.h"
#include "types/core/date_arithmetic.h"
#include "types/core/hash.h"

namespace tiercel {
namespace {

using enum TypeId;
using Overloads = std::vector<ScalarFunction>;

template <typename Function>
Overloads of_double(Function function) {
  return {{{kDouble}, kDouble, per_row(function)}};
}

Vector exact_abs(const Call& call) {
  if (argument_within(call, 0, {-INT64_MAX, INT64_MAX}) && !call.site.can_fail) {
    return map_rows<std::int64_t>(call, [](std::int64_t x) { return x < 0 ? -x : x; });
  }
  return map_rows<Int128>(call, [limits = call.site.type.range()](Int128 x) {
    return core::within(x < 0 ? core::subtract(0, x) : core::Checked<Int128>{x}, limits.min, limits.max);
  });
}

void analyze_abs(CallSite& site) {
  const IntegerRange range = site.range_of(0);
  if (range.min != kInt128Min) site.expect_range(IntegerRange{0, std::max(-range.min, range.max)});
}

Overloads abs_overloads() {
  Overloads overloads = {{{kFloat}, kFloat, per_row([](float x) { return std::fabs(x); })},
                         {{kDouble}, kDouble, per_row([](double x) { return std::fabs(x); })},
                         {.parameters = {kDecimal}, .result = kDecimal, .kernel = exact_abs, .analyze = analyze_abs}};
  add_for_types(overloads, kIntegerTypes,
                {.parameters = {kAnyType}, .kernel = exact_abs, .analyze = analyze_abs, .can_fail = true});
  return overloads;
}

template <typename T>
ScalarFunction sign_of(TypeId type) {
  return {.parameters = {type},
          .result = kTinyInt,
          .kernel = per_row([](T x) { return static_cast<std::int32_t>((x > 0) - (x < 0)); }),
          .analyze = [](CallSite& site) { site.facts.range = {-1, 1}; }};
}

// SplitMix's recipe: a bijective hash of a counter.
double next_random(const Call& call) {
  call.random_state += core::kHashMultiplier;
  return static_cast<double>(static_cast<std::int64_t>(core::hash_word(call.random_state) >> 11)) * 0x1p-53;
}

void register_powers(FunctionRegistry& registry) {
  registry.add_scalar({.name = "sqrt", .parameters = "x", .doc = "The square root.", .example = {"sqrt(9)", "3.0"}},
                      of_double([](double x) { return std::sqrt(x); }));
  registry.add_scalar({.name = "pow",
                       .aliases = {"power", "^", "**"},
                       .parameters = "x, y",
                       .doc = "x to the power of y.",
                       .example = {"pow(2, 10)", "1024.0"}},
                      {{{kDouble, kDouble}, kDouble, per_row([](double x, double y) { return std::pow(x, y); })}});
  registry.add_scalar({.name = "exp", .parameters = "x", .doc = "e to the power of x.", .example = {"exp(0)", "1.0"}},
                      of_double([](double x) { return std::exp(x); }));
  registry.add_scalar({.name = "ln", .parameters = "x", .doc = "The natural logarithm.", .example = {"ln(1)", "0.0"}},
                      of_double([](double x) { return std::log(x); }));
  registry.add_scalar(
      {.name = "log10", .parameters = "x", .doc = "The logarithm to base 10.", .example = {"log10(1000)", "3.0"}},
      of_double([](double x) { return std::log10(x); }));
  registry.add_scalar({"log2", {}, "x", "The logarithm to base 2.", {"log2(8)", "3.0"}},
                      of_double([](double x) { return std::log2(x); }));
  Overloads logarithms = of_double([](double x) { return std::log10(x); });
  logarithms.push_back(
      {{kDouble, kDouble}, kDouble, per_row([](double base, double x) { return std::log10(x) / std::log10(base); })});
  registry.add_scalar({"log", {}, "[base, ]x", "The logarithm to the base, by default 10.", {"log(2, 8)", "3.0"}},
                      std::move(logarithms));
  registry.add_scalar({"cbrt", {}, "x", "The cube root.", {"cbrt(8)", "2.0"}},
                      of_double([](double x) { return std::cbrt(x); }));
  registry.add_scalar({.name = "pi", .doc = "The number pi.", .example = {"pi()", "3.141592653589793"}},
                      {{{}, kDouble, per_row([] { return std::numbers::pi; })}});
}

void register_floating_point(FunctionRegistry& registry) {
  registry.add_scalar({"fdiv", {}, "x, y", "x / y, rounded down.", {"fdiv(-7, 2)", "-4.0"}},
                      {{{kDouble, kDouble}, kDouble, per_row([](double x, double y) { return std::floor(x / y); })}});
  registry.add_scalar(
      {"fmod", {}, "x, y", "What fdiv leaves, with the sign of y.", {"fmod(-7, 2)", "1.0"}},
      {{{kDouble, kDouble}, kDouble, per_row([](double x, double y) { return x - y * std::floor(x / y); })}});
  registry.add_scalar({"even", {}, "x", "The next even number away from zero.", {"even(2.1)", "4.0"}},
                      of_double([](double x) { return std::copysign(std::ceil(std::fabs(x) / 2) * 2, x); }));
  registry.add_scalar(
      {"nextafter", {}, "x, y", "The number next to x, towards y.", {"nextafter(1, 2)", "1.0000000000000002"}},
      {{{kDouble, kDouble}, kDouble, per_row([](double x, double y) { return std::nextafter(x, y); })},
       {{kFloat, kFloat}, kFloat, per_row([](float x, float y) { return std::nextafter(x, y); })}});
  registry.add_scalar({"signbit", {}, "x", "Whether x is negative, or -0.0.", {"signbit(-1)", "true"}},
                      {{{kDouble}, kBoolean, per_row([](double x) { return std::signbit(x); })}});
  registry.add_scalar({"isfinite",
                       {},
                       "x",
                       "Whether a number, date or timestamp is neither infinite nor NaN.",
                       {"isfinite(1 / 0)", "false"}},
                      {{{kDouble}, kBoolean, per_row([](double x) { return std::isfinite(x); })},
                       {{kDate}, kBoolean, per_row([](std::int32_t x) { return core::is_finite_date(x); })},
                       {{kTimestamp}, kBoolean, per_row([](std::int64_t x) { return core::is_finite_timestamp(x); })}});
}

}  // namespace

void register_math_functions(FunctionRegistry& registry) {
  registry.add_scalar({.name = "abs",
                       .aliases = {"@"},
                       .parameters = "x",
                       .doc = "The magnitude of x. Fails if the result does not fit the type of x.",
                       .example = {"abs(-17)", "17"}},
                      abs_overloads());
  registry.add_scalar(
      {.name = "sign", .parameters = "x", .doc = "-1, 0 or 1; 0 for NaN.", .example = {"sign(-2.5)", "-1"}},
      {sign_of<std::int64_t>(kBigInt), sign_of<Int128>(kHugeInt), sign_of<double>(kDouble)});
  register_powers(registry);
  register_floating_point(registry);
  registry.add_scalar(
      {.name = "isnan", .parameters = "x", .doc = "Whether x is NaN.", .example = {"isnan(0 / 0)", "true"}},
      {{{kDouble}, kBoolean, per_row([](double x) { return std::isnan(x); })}});
  registry.add_scalar(
      {.name = "isinf",
       .parameters = "x",
       .doc = "Whether a number, date or timestamp is infinite.",
       .example = {"isinf(DATE 'infinity')", "true"}},
      {{{kDouble}, kBoolean, per_row([](double x) { return std::isinf(x); })},
       {{kDate}, kBoolean, per_row([](std::int32_t x) { return !core::is_finite_date(x); })},
       {{kTimestamp}, kBoolean, per_row([](std::int64_t x) { return !core::is_finite_timestamp(x); })}});
  registry.add_scalar({.name = "random",
                       .doc = "A number from 0 up to but not including 1, drawn anew for each row. Not for secrets.",
                       .example = {"random() < 1", "true"}},
                      {{.result = kDouble,
                        .kernel = per_row([](const Call& call) { return next_random(call); }),
                        .is_cheap = true,
                        .is_volatile = true}});
}

}  // namespace tiercel
