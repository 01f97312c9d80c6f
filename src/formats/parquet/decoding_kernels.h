// The inner loops of Parquet's encodings. Every input has SIMD padding.
#pragma once

#include <cstddef>
#include <cstdint>

#include "formats/parquet/byte_cursor.h"
#include "types/core/portable.h"

namespace tiercel::parquet {

// The value at `index` among values of `width` bits, at most 64, packed from the lowest bit up.
inline std::uint64_t packed_value(const char* packed, std::size_t index, unsigned width) {
  const std::size_t bit = index * width;
  return static_cast<std::uint64_t>(load<UInt128>(packed + bit / 8) >> bit % 8) &
         static_cast<std::uint64_t>((UInt128{1} << width) - 1);
}

// Values [first, first + count), of at most 32 bits.
void unpack_bits(const char* packed, std::size_t first, std::size_t count, unsigned width, std::int32_t* out);

// Joins `count` values of `width` bytes, whose k-th bytes are consecutive from streams + k * stride.
void join_byte_streams(const char* streams, std::size_t stride, std::size_t count, std::size_t width, char* out);

}  // namespace tiercel::parquet
