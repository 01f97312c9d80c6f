// Conversions among numbers. An integer is a decimal of scale 0, and `factor` is a power of ten.
#pragma once

#include "types/core/arithmetic.h"

namespace tiercel::core {

template <typename T>
constexpr T reduce_scale(T value, T factor) {
  return divide_rounding(value, factor, Rounding::kHalfAwayFromZero);
}

// `whole` has no fraction.
constexpr Checked<Int128> whole_to_integer(double whole) {
  constexpr double kInt64Limit = 9223372036854775808.0;
  if (whole > -kInt64Limit && whole < kInt64Limit) return {static_cast<Int64>(whole)};
  constexpr double kInt128Limit = kInt64Limit * kInt64Limit * 2;
  if (whole > -kInt128Limit && whole < kInt128Limit) return {static_cast<Int128>(whole)};
  return failure<Int128>();
}

constexpr Checked<Int128> float_to_integer(double value) { return whole_to_integer(round_half_to_even(value)); }

constexpr Checked<Int128> float_to_decimal(double value, double factor) {
  return whole_to_integer(round_half_away_from_zero(value * factor));
}

// The processor converts 64 bits itself, and leaves 128 to a library.
template <typename Float>
constexpr Float to_float(Int128 value) {
  return value == static_cast<Int64>(value) ? static_cast<Float>(static_cast<Int64>(value)) : static_cast<Float>(value);
}

// Integers up to this magnitude are exact in Float.
template <typename Float>
inline constexpr Int64 kExactIntegers = Int64{1} << (sizeof(Float) == 4 ? 24 : 53);

template <typename Float>
constexpr Float decimal_to_float(Int128 value, Int128 factor) {
  if (factor == 1 || magnitude(value) <= kExactIntegers<Float>) {
    return to_float<Float>(value) / to_float<Float>(factor);
  }
  // Converting the two parts separately keeps a whole number whole.
  return to_float<Float>(value / factor) + to_float<Float>(value % factor) / to_float<Float>(factor);
}

constexpr Checked<float> double_to_float(double value) {
  constexpr double kRoundsToInfinity = 3.4028235677973366e38;
  const bool finite = value - value == 0;
  if (finite && (value >= kRoundsToInfinity || value <= -kRoundsToInfinity)) return failure<float>();
  return {static_cast<float>(value)};
}

}  // namespace tiercel::core
