// Hashes of integers. A hash depends on the value, never on the lane that holds it. All 64 bits are usable.
#pragma once

#include "types/core/portable.h"

namespace tiercel::core {

inline constexpr UInt64 kHashMultiplier = 0x9e3779b97f4a7c15;
inline constexpr UInt64 kNullHash = 0x2545f4914f6cdd1d;

// A bijection. It uses only operations that SIMD units have, so that loops over it vectorize.
constexpr UInt64 hash_word(UInt64 word) {
  word = (word ^ (word >> 32)) * kHashMultiplier;
  word = (word ^ (word >> 29)) * 0xbf58476d1ce4e5b9;
  return word ^ (word >> 32);
}

constexpr UInt64 combine_hashes(UInt64 first, UInt64 second) { return first * kHashMultiplier + second; }

// Equal to hash_word() for a value that fits 64 bits.
constexpr UInt64 hash_int128(Int128 value) {
  const auto low = static_cast<Int64>(value);
  const auto excess = static_cast<UInt64>(static_cast<Int64>(value >> 64) ^ (low >> 63));
  return hash_word(static_cast<UInt64>(low) + hash_word(excess));
}

}  // namespace tiercel::core
