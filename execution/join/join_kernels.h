// The inner loops of joins. `words` is always a flat integer vector, in a lane of up to 64 bits unless stated.
#pragma once

#include "types/vector.h"

namespace tiercel {

enum class KeyOrder : std::uint8_t { kUnordered, kAscending, kStrictlyAscending };
KeyOrder order_of(Vector words, std::size_t row_count);

// offsets[i] = words[i] - base, modulo 2^32.
void subtract_base(Vector words, std::size_t row_count, std::int64_t base, RowIndex* offsets);

// packed[i] += (words[i] - base) * weight, modulo 2^64, for any integer lane.
void add_packed_key(Vector words, std::size_t row_count, Int128 base, std::uint64_t weight, std::uint64_t* packed);

// Replaces each offset by the number of set bits before it. ranks[w] counts those before word w.
void rank_offsets(const std::uint64_t* bitmap, const RowIndex* ranks, std::size_t row_count, RowIndex* offsets);

}  // namespace tiercel
