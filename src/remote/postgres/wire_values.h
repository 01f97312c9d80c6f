// Single values in PostgreSQL's binary form. Each decoder returns false for bytes that have no equal in Tiercel's type.
#pragma once

#include <cstring>
#include <string_view>

#include "types/type.h"

namespace tiercel::postgres {

template <typename T>
T load_big_endian(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  if constexpr (sizeof(T) == 1) return value;
  if constexpr (sizeof(T) == 2) return static_cast<T>(__builtin_bswap16(static_cast<std::uint16_t>(value)));
  if constexpr (sizeof(T) == 4) return static_cast<T>(__builtin_bswap32(static_cast<std::uint32_t>(value)));
  if constexpr (sizeof(T) == 8) return static_cast<T>(__builtin_bswap64(static_cast<std::uint64_t>(value)));
}

bool decode_decimal(std::string_view numeric, int precision, int scale, Int128& unscaled);
// Gives the nearest double, unless that would change the digits of a whole number.
bool decode_double(std::string_view numeric, double& value);

}  // namespace tiercel::postgres
