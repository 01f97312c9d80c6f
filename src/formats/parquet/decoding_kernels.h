// The inner loops of Parquet's encodings. Every input has SIMD padding.
#pragma once

#include <cstddef>
#include <cstdint>

#include "formats/parquet/byte_cursor.h"
#include "types/type.h"

namespace tiercel::parquet {

// The value at `index` among values of `width` bits, at most 64, packed from the lowest bit up.
inline std::uint64_t packed_value(const char* packed, std::size_t index, unsigned width) {
  const std::size_t bit = index * width;
  return static_cast<std::uint64_t>(load<UInt128>(packed + bit / 8) >> bit % 8) &
         static_cast<std::uint64_t>((UInt128{1} << width) - 1);
}

// Values [first, first + count), of no more bits than the output has.
void unpack_bits(const char* packed, std::size_t first, std::size_t count, unsigned width, std::int8_t* out);
void unpack_bits(const char* packed, std::size_t first, std::size_t count, unsigned width, std::int16_t* out);
void unpack_bits(const char* packed, std::size_t first, std::size_t count, unsigned width, std::int32_t* out);

// Copies integers of 4 or 8 bytes, which need not be aligned, to a lane that is no wider, and returns their range.
// There is at least one. A value that does not fit is cut.
IntegerRange narrow_integers(const char* bytes, std::size_t width, std::size_t count, Lane lane, void* out);

bool is_ascii(std::string_view bytes);

// Joins `count` values of `width` bytes, whose k-th bytes are consecutive from streams + k * stride.
void join_byte_streams(const char* streams, std::size_t stride, std::size_t count, std::size_t width, char* out);

}  // namespace tiercel::parquet
