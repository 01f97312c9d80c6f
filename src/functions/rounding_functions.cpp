// round, round_even, trunc, floor and ceil.
#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "functions/families.h"
#include "functions/row_adapter.h"
#include "functions/trends.h"

namespace tiercel {
namespace {

using enum TypeId;
using core::Rounding;
using Overloads = std::vector<ScalarFunction>;

// Rounds an unscaled value of type `from` to `places` after the point, and gives it the scale of `to`.
core::Checked<Int128> round_exactly(Int128 value, const Type& from, const Type& to, std::int64_t places,
                                    Rounding rounding) {
  const std::int64_t dropped = from.scale() - places;
  if (dropped <= 0) return {value};
  if (dropped > kMaxDecimalPrecision) return {0};
  const Int128 kept = core::divide_rounding(value, core::power_of_ten(static_cast<int>(dropped)), rounding);
  const IntegerRange limits = to.range();
  return core::within(core::multiply(kept, core::power_of_ten(static_cast<int>(to.scale() - places))), limits.min,
                      limits.max);
}

template <Rounding kRounding>
Vector round_exact_rows(const Call& call) {
  const Type from = call.site.arguments[0].type;
  const Type to = call.site.type;
  const IntegerRange places = call.arguments.size() == 1 ? IntegerRange{0, 0} : bound_argument(call, 1);
  // With a constant number of places that is not negative, the change of scale is all there is to do.
  if (places.min == places.max && places.min >= 0) {
    const Int128 factor = core::power_of_ten(from.scale() - to.scale());
    const auto divide = [&]<typename T>(T divisor) {
      return map_rows<T>(call, [divisor](T x) { return core::divide_rounding(x, divisor, kRounding); });
    };
    return call.arguments[0].lane == Lane::kInt128 || factor > INT64_MAX ? divide(factor)
                                                                         : divide(static_cast<std::int64_t>(factor));
  }
  return map_rows<Int128, std::int32_t>(
      call, [=](Int128 x, std::int32_t count) { return round_exactly(x, from, to, count, kRounding); });
}

inline double round_double(double x, Rounding rounding) {
  constexpr double kJustBelowHalf = 0.49999999999999994;  // Adding a whole half would round this number itself up.
  if (rounding == Rounding::kHalfAwayFromZero) return std::trunc(x + std::copysign(kJustBelowHalf, x));
  return rounding == Rounding::kTowardsZero ? std::trunc(x)
         : rounding == Rounding::kDown      ? std::floor(x)
                                            : std::ceil(x);
}

// `factor` is ten to the magnitude of `places`.
inline double round_double(double x, std::int32_t places, double factor, Rounding rounding) {
  const double result =
      places < 0 ? round_double(x / factor, rounding) * factor : round_double(x * factor, rounding) / factor;
  if (std::isfinite(result)) return result;
  return places < 0 && std::isfinite(x) ? 0 : x;
}

template <Rounding kRounding, typename Float>
Vector round_float_rows(const Call& call) {
  if (call.arguments.size() == 1) {
    return map_rows<Float>(call, [](Float x) { return static_cast<Float>(round_double(x, kRounding)); });
  }
  std::int32_t last_places = 0;
  double factor = 1;
  return map_rows<Float, std::int32_t>(call, [&](Float x, std::int32_t places) {
    if (std::exchange(last_places, places) != places) factor = std::pow(10.0, std::fabs(static_cast<double>(places)));
    return static_cast<Float>(round_double(x, places, factor, kRounding));
  });
}

void bind_decimal_places(Binding& binding) {
  const Type from = binding.parameters[0];
  Int128 places = 0;
  if (binding.arguments.size() == 2) {
    const Value* constant = binding.arguments[1].constant;
    if (constant == nullptr || !(constant->type().is_integer() || constant->is_null())) {
      throw Error(ErrorCode::kUnsupported, "{} of a DECIMAL needs a constant number of places",
                  binding.function->info->name)
          .hint("cast the number to DOUBLE");
    }
    if (!constant->is_null()) places = constant->as_integral();
  }
  binding.result = Type::decimal(from.precision(), static_cast<int>(std::clamp<Int128>(places, 0, from.scale())));
  // Rounding a whole number up can add a digit, which no dropped place makes room for.
  if (places < 0 && -places <= from.precision() && from.scale() == 0 && from.precision() < kMaxDecimalPrecision &&
      binding.function->info->name.starts_with("round")) {
    binding.result = Type::decimal(from.precision() + 1, 0);
  }
}

template <Rounding kRounding>
Overloads to_whole_numbers() {
  return {{{kFloat}, kFloat, round_float_rows<kRounding, float>},
          {{kDouble}, kDouble, round_float_rows<kRounding, double>},
          {.parameters = {kDecimal},
           .kernel = round_exact_rows<kRounding>,
           .bind = bind_decimal_places,
           .core = "divide_rounding"}};
}

template <Rounding kRounding>
Overloads to_places(std::span<const TypeId> integer_types) {
  Overloads overloads = to_whole_numbers<kRounding>();
  add_for_types(overloads, integer_types, {.parameters = {kAnyType}, .kernel = round_exact_rows<kRounding>});
  for (ScalarFunction overload : Overloads(overloads)) {
    overload.parameters.emplace_back(kInteger);
    overload.can_fail = kRounding == Rounding::kHalfAwayFromZero && !overload.result.is_floating();
    if (overload.bind != nullptr) overload.folded_argument = 1;
    overloads.push_back(std::move(overload));
  }
  return overloads;
}

// Rounding to even differs from round() only on a half that follows an even digit.
Rounding rounding_to_even(bool is_half_past_even) {
  return is_half_past_even ? Rounding::kTowardsZero : Rounding::kHalfAwayFromZero;
}

Vector round_exact_rows_to_even(const Call& call) {
  const Type from = call.site.arguments[0].type;
  const Type to = call.site.type;
  return map_rows<Int128, std::int32_t>(call, [=](Int128 x, std::int32_t places) {
    const std::int64_t dropped = std::int64_t{from.scale()} - places;
    const Int128 unit =
        core::power_of_ten(static_cast<int>(std::clamp<std::int64_t>(dropped, 1, kMaxDecimalPrecision)));
    const bool is_half = x % unit == unit / 2 || x % unit == -unit / 2;
    return round_exactly(x, from, to, places, rounding_to_even(is_half && x / unit % 2 == 0));
  });
}

template <typename Float>
Vector round_float_rows_to_even(const Call& call) {
  return map_rows<Float, std::int32_t>(call, [](Float x, std::int32_t places) {
    const double factor = std::pow(10.0, std::fabs(static_cast<double>(places)));
    const double scaled = places < 0 ? x / factor : x * factor;
    const Rounding rounding = rounding_to_even(std::fabs(std::fmod(scaled, 2)) == 0.5);
    return static_cast<Float>(round_double(x, places, factor, rounding));
  });
}

Overloads to_even_places(std::span<const TypeId> integer_types) {
  Overloads overloads = to_places<Rounding::kHalfAwayFromZero>(integer_types);
  std::erase_if(overloads, [](const ScalarFunction& overload) { return overload.parameters.size() == 1; });
  for (ScalarFunction& overload : overloads) {
    overload.core = {};
    overload.kernel = round_exact_rows_to_even;
    if (overload.result == kFloat) overload.kernel = round_float_rows_to_even<float>;
    if (overload.result == kDouble) overload.kernel = round_float_rows_to_even<double>;
  }
  return overloads;
}

}  // namespace

void register_rounding_functions(FunctionRegistry& registry) {
  constexpr TypeId kSignedTypes[] = {kTinyInt, kSmallInt, kInteger, kBigInt, kHugeInt};
  registry.add_scalar({.name = "round",
                       .parameters = "x[, places]",
                       .doc = "The nearest number with so many places, halves away from zero. places may be negative.",
                       .example = {"round(2.675, 2)", "2.68"},
                       .trend = rounding_trend},
                      to_places<Rounding::kHalfAwayFromZero>(kSignedTypes));
  registry.add_scalar({.name = "round_even",
                       .aliases = {"roundbankers"},
                       .parameters = "x, places",
                       .doc = "As round, but halves go to the even digit.",
                       .example = {"round_even(2.665, 2)", "2.66"}},
                      to_even_places(kSignedTypes));
  registry.add_scalar({.name = "trunc",
                       .parameters = "x[, places]",
                       .doc = "x without the digits after so many places.",
                       .example = {"trunc(-2.79, 1)", "-2.7"},
                       .trend = rounding_trend},
                      to_places<Rounding::kTowardsZero>(kIntegerTypes));
  registry.add_scalar({.name = "floor",
                       .parameters = "x",
                       .doc = "The greatest whole number not above x.",
                       .example = {"floor(-2.5)", "-3"},
                       .trend = rounding_trend},
                      to_whole_numbers<Rounding::kDown>());
  registry.add_scalar({.name = "ceil",
                       .aliases = {"ceiling"},
                       .parameters = "x",
                       .doc = "The least whole number not below x.",
                       .example = {"ceil(-2.5)", "-2"},
                       .trend = rounding_trend},
                      to_whole_numbers<Rounding::kUp>());
}

}  // namespace tiercel
