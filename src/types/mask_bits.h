// Moving the bits of bitmaps (mask.h), and the small tables and helpers that kernels over bitmaps share.
#pragma once

#include <array>

#include "types/mask.h"

namespace tiercel {

// The lowest `count` bits, and all of them from 64 on.
constexpr std::uint64_t low_bits(std::size_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

// The word of rows [first_row, first_row + 64), without the bits from `row_count` on.
inline std::uint64_t word_of_rows(const std::uint64_t* words, std::size_t first_row, std::size_t row_count) {
  return words[first_row / 64] & low_bits(row_count - first_row);
}

// For each value of a byte, the positions of its set bits in ascending order.
extern const std::array<std::array<std::uint8_t, 8>, 256> kSetBitPositions;

// Copies `count` bits, and changes no other bit of `destination`. A null `source` stands for all ones.
void copy_bits(const std::uint64_t* source, std::size_t source_bit, std::size_t count, std::uint64_t* destination,
               std::size_t destination_bit);
// Bit rows[i] of `source` as bit i.
void gather_bits(const std::uint64_t* source, const RowIndex* rows, std::size_t count, std::uint64_t* destination);
// The bits of `source` that `mask` selects, packed. `destination` needs SIMD padding.
void compress_bits(const std::uint64_t* source, const std::uint64_t* mask, std::size_t row_count,
                   std::uint64_t* destination);

}  // namespace tiercel
