// What generated code does with one value, beyond the cores. A NULL row is computed like any other from whatever it
// holds, so nothing here may trap or be undefined, for any operand.
#pragma once

#include "gpu/device/pipeline_arguments.h"
#include "gpu/device/text.h"
#include "types/core/cast.h"
#include "types/core/comparison.h"
#include "types/core/date_part.h"

namespace tiercel::gpu {

using core::is_equal;
using core::is_less;

TIERCEL_INLINE UInt32 to_unsigned(Int32 value) { return static_cast<UInt32>(value); }
TIERCEL_INLINE UInt64 to_unsigned(Int64 value) { return static_cast<UInt64>(value); }
TIERCEL_INLINE UInt128 to_unsigned(Int128 value) { return static_cast<UInt128>(value); }

// These are exact where the facts say that the result fits T.

template <typename T>
TIERCEL_INLINE T wrapping_add(T a, T b) {
  return static_cast<T>(to_unsigned(a) + to_unsigned(b));
}
template <typename T>
TIERCEL_INLINE T wrapping_subtract(T a, T b) {
  return static_cast<T>(to_unsigned(a) - to_unsigned(b));
}
template <typename T>
TIERCEL_INLINE T wrapping_multiply(T a, T b) {
  return static_cast<T>(to_unsigned(a) * to_unsigned(b));
}

template <typename T>
TIERCEL_INLINE core::Checked<T> checked_if(bool ok, T value) {
  return {value, ok ? core::Status::kOk : core::Status::kInvalid};
}

// It fails where doubles do not hold both operands, since the CPU then divides with more digits than the device has.
TIERCEL_INLINE core::Checked<double> exact_mean(Int128 sum, Int64 count, Int128 unit) {
  constexpr Int64 kExact = core::kExactIntegers<double>;
  const bool ok =
      core::magnitude(sum) <= kExact && unit <= kExact && Int128{count} * static_cast<Int64>(unit) <= kExact;
  const double divisor = static_cast<double>(count) * static_cast<double>(static_cast<Int64>(unit));
  return checked_if(ok, static_cast<double>(static_cast<Int64>(sum)) / divisor);
}

// Any value as up to two words, for questions and for the slots of group tables.

struct Words {
  UInt64 low;
  UInt64 high;
};

TIERCEL_INLINE Words to_words(Int128 value) { return {static_cast<UInt64>(value), static_cast<UInt64>(value >> 64)}; }
TIERCEL_INLINE Words to_words(Int64 value) { return to_words(Int128{value}); }
TIERCEL_INLINE Words to_words(Int32 value) { return to_words(Int128{value}); }
TIERCEL_INLINE Words to_words(double value) { return {bit_cast<UInt64>(value), 0}; }
TIERCEL_INLINE Words to_words(float value) { return to_words(double{value}); }
TIERCEL_INLINE Words to_words(TextView text) { return {reinterpret_cast<UInt64>(text.bytes), text.size}; }

template <typename T>
TIERCEL_INLINE T from_words(Words words) {
  return static_cast<T>(UInt128{words.high} << 64 | words.low);
}
template <>
TIERCEL_INLINE double from_words<double>(Words words) {
  return bit_cast<double>(words.low);
}
template <>
TIERCEL_INLINE float from_words<float>(Words words) {
  return static_cast<float>(bit_cast<double>(words.low));
}
template <>
TIERCEL_INLINE TextView from_words<TextView>(Words words) {
  return {reinterpret_cast<const char*>(words.low), static_cast<UInt32>(words.high)};
}

// Words that sort as the values do. That of an Int128 saturates.

inline constexpr UInt64 kSignBit = UInt64{1} << 63;

TIERCEL_INLINE UInt64 order_word(Int64 value) { return to_unsigned(value) ^ kSignBit; }
TIERCEL_INLINE UInt64 order_word(Int32 value) { return order_word(Int64{value}); }
TIERCEL_INLINE UInt64 order_word(Int128 value) {
  if (value == static_cast<Int64>(value)) return order_word(static_cast<Int64>(value));
  return value < 0 ? 0 : ~UInt64{0};
}
// All NaNs are one, but -0.0 comes before 0.0.
TIERCEL_INLINE UInt64 order_word(double value) {
  const UInt64 bits = value != value ? 0x7ff8000000000000 : bit_cast<UInt64>(value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}
TIERCEL_INLINE Int64 integer_of_order_word(UInt64 word) { return static_cast<Int64>(word ^ kSignBit); }
TIERCEL_INLINE double real_of_order_word(UInt64 word) {
  return bit_cast<double>((word & kSignBit) != 0 ? word ^ kSignBit : ~word);
}

// Equal values have equal hashes, whatever their width.
TIERCEL_INLINE UInt64 hash_of(Int32 value) { return core::hash_int128(value); }
TIERCEL_INLINE UInt64 hash_of(Int64 value) { return core::hash_int128(value); }
TIERCEL_INLINE UInt64 hash_of(Int128 value) { return core::hash_int128(value); }
TIERCEL_INLINE UInt64 hash_of(double value) { return core::hash_word(order_word(value + 0.0)); }

// The codes of a dictionary, or integers, that pass a test.
TIERCEL_INLINE bool has_bit(const UInt32* bits, UInt64 index) {
  return (load_read_only(bits + index / 32) >> index % 32 & 1) != 0;
}

// It has no branch, so that the tests of a run's rows overlap. Only a `wanted` row goes far in memory.
TIERCEL_INLINE bool contains(const KeySetView& keys, Int64 value, bool wanted) {
  const bool possible = wanted & (value >= keys.min) & (value <= keys.max);
  return possible & has_bit(keys.bits, possible ? static_cast<UInt32>(wrapping_subtract(value, keys.base)) : 0);
}

}  // namespace tiercel::gpu
