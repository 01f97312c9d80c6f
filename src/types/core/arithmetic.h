// Exact arithmetic on integers and unscaled decimals, and the rounding of floating-point numbers.
#pragma once

#include "types/core/portable.h"

namespace tiercel::core {

// The value means nothing unless the status is kOk.
template <typename T>
struct Checked {
  T value{};
  Status status = Status::kOk;

  constexpr bool ok() const { return status == Status::kOk; }
};

template <typename T>
constexpr Checked<T> failure(Status status = Status::kOutOfRange) {
  return {T{}, status};
}

// Narrows a result to T, failing outside [min, max].
template <typename T = Int128>
constexpr Checked<T> within(Checked<Int128> result, Int128 min, Int128 max) {
  if (!result.ok()) return failure<T>(result.status);
  if (result.value < min || result.value > max) return failure<T>();
  return {static_cast<T>(result.value)};
}

constexpr UInt128 magnitude(Int128 value) {
  return value < 0 ? -static_cast<UInt128>(value) : static_cast<UInt128>(value);
}

constexpr Checked<Int128> add(Int128 a, Int128 b) {
  const auto sum = static_cast<Int128>(static_cast<UInt128>(a) + static_cast<UInt128>(b));
  return {sum, ((a ^ sum) & (b ^ sum)) < 0 ? Status::kOutOfRange : Status::kOk};
}

constexpr Checked<Int128> subtract(Int128 a, Int128 b) {
  const auto difference = static_cast<Int128>(static_cast<UInt128>(a) - static_cast<UInt128>(b));
  return {difference, ((a ^ b) & (a ^ difference)) < 0 ? Status::kOutOfRange : Status::kOk};
}

constexpr Checked<Int128> multiply(Int128 a, Int128 b) {
  if (a == static_cast<Int64>(a) && b == static_cast<Int64>(b)) {
    return {Int128{static_cast<Int64>(a)} * static_cast<Int64>(b)};
  }
  const UInt128 larger = magnitude(a) > magnitude(b) ? magnitude(a) : magnitude(b);
  const UInt128 smaller = magnitude(a) > magnitude(b) ? magnitude(b) : magnitude(a);
  if (smaller >> 64 != 0) return failure<Int128>();
  const UInt128 low = static_cast<UInt64>(larger) * smaller;
  const UInt128 high = (larger >> 64) * smaller + (low >> 64);
  const UInt128 product = high << 64 | static_cast<UInt64>(low);
  const bool negative = (a < 0) != (b < 0);
  if (high >> 64 != 0 || product > magnitude(negative ? kInt128Min : kInt128Max)) return failure<Int128>();
  return {static_cast<Int128>(negative ? -product : product)};
}

// Both round towards zero. `min` is the least value of the type, whose quotient by -1 a binary integer cannot hold.
template <typename T>
constexpr Checked<T> divide(T a, T b, Int128 min) {
  if (b == 0) return failure<T>(Status::kDivisionByZero);
  if (b == -1 && a == min && min % 2 == 0) return failure<T>();
  return {a / b};
}

template <typename T>
constexpr Checked<T> remainder(T a, T b, Int128 min) {
  const Checked<T> quotient = divide(a, b, min);
  return {a - quotient.value * b, quotient.status};
}

constexpr Checked<Int128> shift_left(Int128 value, Int128 bits) {
  if (value < 0 || bits < 0) return failure<Int128>();
  if (value == 0) return {0};
  if (bits > 126 || value > kInt128Max >> static_cast<int>(bits)) return failure<Int128>();
  return {value << static_cast<int>(bits)};
}

constexpr Int128 shift_right(Int128 value, Int128 bits, int type_bits) {
  return bits < 0 || bits >= type_bits ? 0 : value >> static_cast<int>(bits);
}

enum class Rounding : unsigned char { kHalfAwayFromZero, kTowardsZero, kDown, kUp };

// `divisor` is positive.
template <typename T>
constexpr T divide_rounding(T value, T divisor, Rounding rounding) {
  const T quotient = value / divisor;
  const T rest = value - quotient * divisor;
  switch (rounding) {
    case Rounding::kHalfAwayFromZero:
      if (rest < 0) return quotient - (-rest >= divisor + rest ? 1 : 0);
      return quotient + (rest >= divisor - rest ? 1 : 0);
    case Rounding::kDown:
      return quotient - (rest < 0 ? 1 : 0);
    case Rounding::kUp:
      return quotient + (rest > 0 ? 1 : 0);
    default:
      return quotient;
  }
}

// From this magnitude on, every double is a whole number.
inline constexpr double kWholeDoubles = 4503599627370496.0;

constexpr double round_half_to_even(double value) {
  if (!(value > -kWholeDoubles && value < kWholeDoubles)) return value;
  return value < 0 ? value - kWholeDoubles + kWholeDoubles : value + kWholeDoubles - kWholeDoubles;
}

constexpr double round_half_away_from_zero(double value) {
  if (!(value > -kWholeDoubles && value < kWholeDoubles)) return value;
  const auto whole = static_cast<double>(static_cast<Int64>(value));
  return whole + (value - whole >= 0.5 ? 1 : value - whole <= -0.5 ? -1 : 0);
}

}  // namespace tiercel::core
