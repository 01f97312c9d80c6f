// The base of the scalar cores. The headers in this folder use no standard library, allocation or exceptions, so that
// the CPU and the GPU compile the same code. A core that can fail returns a status.
#pragma once

namespace tiercel {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

inline constexpr Int128 kInt128Max = static_cast<Int128>(~UInt128{0} >> 1);
inline constexpr Int128 kInt128Min = -kInt128Max - 1;

namespace core {

// The same types as <cstdint>'s on every supported platform.
using Int8 = signed char;
using Int16 = short;
using Int32 = int;
using Int64 = long;
using UInt32 = unsigned int;
using UInt64 = unsigned long;

enum class Status : unsigned char { kOk, kOutOfRange, kDivisionByZero, kInvalid };

}  // namespace core

// Compares and hashes by its length, taking a month as 30 days and a day as 24 hours.
struct Interval {
  core::Int32 months;
  core::Int32 days;
  core::Int64 micros;
};

namespace core {

inline constexpr Int64 kMicrosPerSecond = 1'000'000;
inline constexpr Int64 kMicrosPerDay = 86'400 * kMicrosPerSecond;

constexpr Int128 interval_length(Interval interval) {
  return (Int128{interval.months} * 30 + interval.days) * kMicrosPerDay + interval.micros;
}

// `exponent` is at most 38.
constexpr Int128 power_of_ten(int exponent) {
  Int128 result = 1;
  for (int i = 0; i < exponent; ++i) result *= 10;
  return result;
}

}  // namespace core
}  // namespace tiercel
