// The inner loops of sorting. Vectors are flat, and their validity is the caller's concern.
#pragma once

#include <span>

#include "types/vector.h"

namespace tiercel {

// Shifts each word left by `bit_count` and fills the gap with bits [low_bit, low_bit + bit_count) of
// order_key(value) - base.
void append_number_bits(Vector values, std::size_t count, Int128 base, unsigned low_bit, unsigned bit_count,
                        std::uint64_t* words);
// The same with the bits from `first_bit` on of each string, as if zeros followed its end.
inline constexpr unsigned kMaxTextBits = 56;
void append_text_bits(const StringRef* values, std::size_t count, std::size_t first_bit, unsigned bit_count,
                      std::uint64_t* words);
// Flips `inverted_bits` of each word, and appends its row in `row_bits` bits.
void finish_sort_words(const RowIndex* rows, std::size_t count, std::uint64_t inverted_bits, unsigned row_bits,
                       std::uint64_t* words);

// For each word, how many of the ascending `splitters` lie below it. Their number is a power of two, and the last is
// never compared.
inline constexpr std::size_t kMaxSplitters = 1024;
void classify_words(const std::uint64_t* words, std::size_t count, std::span<const std::uint64_t> splitters,
                    std::uint16_t* buckets);

// Sorts distinct words into `destination`. `source` has SIMD padding, and is overwritten.
void sort_distinct_words(std::uint64_t* source, std::size_t count, std::uint64_t* destination);

// Sets the bits of the values that order below the one value of `bound`, or above it, and clears the others.
void select_beyond_bound(Vector values, std::size_t count, const void* bound, bool above, std::uint64_t* mask,
                         Arena& arena);

}  // namespace tiercel
