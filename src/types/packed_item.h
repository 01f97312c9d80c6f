// One value inside a nested one. A list is its items end to end, and a struct is an item for each field.
//
// An item is the byte 1 and the value, or the byte 2 for NULL, padded with zeros if the type has a fixed size.
//   integral       big-endian in the type's full lane, with the sign bit inverted
//   float, double  the same, with all bits inverted if it is negative; every NaN is the same
//   interval       its length in microseconds in 16 bytes, then its months and its days
//   text, blob     the bytes, with 0xFF after each zero, and then a zero
//   list           its items, and then a zero
//   struct         its items
// So nested values sort as their bytes do, and are equal when their bytes are: every operator that takes a blob takes
// them. Only -0.0 beside 0.0, and unlike intervals of one length, differ in their bytes though SQL calls them equal.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

#include "types/type.h"

namespace tiercel::packed {

inline constexpr char kEnd = 0;
inline constexpr char kValue = 1;
inline constexpr char kNull = 2;

// An empty item stands for NULL too.
inline bool is_null(std::string_view item) { return item.empty() || item.front() != kValue; }

// The size of the item that `bytes` starts with. Throws kCorruptFile if it runs past them.
std::size_t item_bytes(const Type& type, std::string_view bytes);
inline std::string_view take_item(const Type& type, std::string_view& rest) {
  const std::string_view item = rest.substr(0, item_bytes(type, rest));
  rest.remove_prefix(item.size());
  return item;
}
std::size_t count_items(const Type& element, std::string_view list);

// Of a type in the string lane: the item's size, its writing, and the value in an item that is not NULL. The value
// of text that has a zero byte is put together in `scratch`.
std::size_t string_item_bytes(const Type& type, std::string_view value);
char* write_string_item(const Type& type, std::string_view value, char* out);
std::string_view read_string_item(const Type& type, std::string_view item, std::string& scratch);

// Bytes that are equal, and in order, as SQL has it for an item of a flat type.
std::string_view comparable(const Type& type, std::string_view item);

inline char* write_null_item(std::size_t bytes, char* out) {
  std::memset(out, 0, bytes);
  *out = kNull;
  return out + bytes;
}

template <typename T>
T reversed_bytes(T value) {
  if constexpr (sizeof(T) == 16) {
    const auto words = std::bit_cast<std::array<std::uint64_t, 2>>(value);
    return std::bit_cast<T>(std::array{__builtin_bswap64(words[1]), __builtin_bswap64(words[0])});
  } else if constexpr (sizeof(T) == 8) {
    return static_cast<T>(__builtin_bswap64(static_cast<std::uint64_t>(value)));
  } else {
    return static_cast<T>(__builtin_bswap32(static_cast<std::uint32_t>(value)) >> (32 - 8 * sizeof(T)));
  }
}

template <typename Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, std::int32_t, std::int64_t>;

// Between a float's bits and a signed integer in the same order. It is its own inverse.
template <typename Bits>
Bits order_float_bits(Bits bits) {
  return bits < 0 ? bits ^ std::numeric_limits<Bits>::max() : bits;
}

// The bytes after an item's first, for the C++ type of any lane but kString.
template <typename T>
void write_fixed(T value, char* out) {
  if constexpr (std::is_same_v<T, Interval>) {
    write_fixed(core::interval_length(value), out);
    write_fixed(value.months, out + 16);
    write_fixed(value.days, out + 20);
  } else if constexpr (std::is_floating_point_v<T>) {
    const T canonical = std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value;
    write_fixed(order_float_bits(std::bit_cast<BitsOf<T>>(canonical)), out);
  } else {
    const T bytes = reversed_bytes(value) ^ static_cast<T>(0x80);
    std::memcpy(out, &bytes, sizeof(T));
  }
}

template <typename T>
T read_fixed(const char* in) {
  if constexpr (std::is_same_v<T, Interval>) {
    Interval value{read_fixed<std::int32_t>(in + 16), read_fixed<std::int32_t>(in + 20), 0};
    value.micros = static_cast<std::int64_t>(read_fixed<Int128>(in) - core::interval_length(value));
    return value;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(order_float_bits(read_fixed<BitsOf<T>>(in)));
  } else {
    T bytes;
    std::memcpy(&bytes, in, sizeof(T));
    return reversed_bytes(static_cast<T>(bytes ^ static_cast<T>(0x80)));
  }
}

}  // namespace tiercel::packed
