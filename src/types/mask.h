// Bitmaps over rows, in 64-bit words, lowest bit first. They serve for validity (set means not NULL) and as the masks
// that filters narrow (set means the row is still selected).
//
// In a mask, the bits past the row count are zero. In a validity bitmap they are unspecified.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace tiercel {

// A position inside a batch, a morsel or an operator's array of rows.
using RowIndex = std::uint32_t;

constexpr std::size_t mask_words(std::size_t row_count) { return (row_count + 63) / 64; }
inline bool test_bit(const std::uint64_t* words, std::size_t bit) { return (words[bit / 64] >> (bit % 64) & 1) != 0; }
inline void set_bit(std::uint64_t* words, std::size_t bit) { words[bit / 64] |= std::uint64_t{1} << (bit % 64); }
inline void clear_bit(std::uint64_t* words, std::size_t bit) { words[bit / 64] &= ~(std::uint64_t{1} << (bit % 64)); }

// Calls visit(row) for each set bit below `row_count`, in order.
template <typename Visit>
void for_each_set_bit(const std::uint64_t* words, std::size_t row_count, Visit&& visit) {
  for (std::size_t first = 0; first < row_count; first += 64) {
    std::uint64_t word = words[first / 64];
    if (row_count - first < 64) word &= (std::uint64_t{1} << (row_count - first)) - 1;
    for (; word != 0; word &= word - 1) visit(first + static_cast<std::size_t>(std::countr_zero(word)));
  }
}

// Selects rows [0, row_count).
void fill_mask(std::uint64_t* mask, std::size_t row_count);
// mask &= other. A null `other` stands for all ones, as for validity.
void intersect_mask(std::uint64_t* mask, const std::uint64_t* other, std::size_t row_count);
std::size_t count_set_bits(const std::uint64_t* words, std::size_t row_count);

// Writes first_row + i for each set bit i below `row_count`, and returns how many. `rows` needs SIMD padding.
std::size_t mask_to_rows(const std::uint64_t* words, std::size_t row_count, RowIndex first_row, RowIndex* rows);
// Between a mask and one byte a row, 0 or 1. `bytes` needs SIMD padding.
void bytes_to_mask(const std::int8_t* bytes, std::size_t row_count, std::uint64_t* mask);
void mask_to_bytes(const std::uint64_t* words, std::size_t row_count, std::int8_t* bytes);

}  // namespace tiercel
