// The loops of the integer codec. Lanes are those of 1, 2, 4 and 8 bytes, and all arithmetic wraps around in the lane.
//
// Packed bits lie across the lanes of 64-byte rows, so that no bit ever moves from one lane to another. With L lanes to
// a row, lane j holds values j, j + L, j + 2L and so on, each in `bit_count` bits, from the lowest bit of the first
// row.
#pragma once

#include "types/vector.h"

namespace tiercel {

struct IntegerSpread {
  std::int64_t min;
  std::int64_t max;
  // Of the differences between neighbours. With one value, both are 0.
  std::int64_t min_step;
  std::int64_t max_step;
  std::size_t run_count;
};
// Of at least one value.
IntegerSpread measure_spread(Vector values, std::size_t count);

std::size_t packed_bytes(Lane lane, std::size_t count, unsigned bit_count);

// Packs values[i] - base, which must fit, as packed_bytes() bytes.
void pack_bits(Vector values, std::size_t count, std::int64_t base, unsigned bit_count, std::byte* packed);
// The reverse. It writes whole rows of 64 bytes.
void unpack_bits(const std::byte* packed, std::size_t count, std::int64_t base, unsigned bit_count, Lane lane,
                 void* values);

// steps[0] = first_step, and steps[i] = values[i] - values[i - 1].
void take_steps(Vector values, std::size_t count, std::int64_t first_step, void* steps);
// Replaces each step by the sum of `start` and the steps up to it.
void sum_steps(Lane lane, std::size_t count, std::int64_t start, void* steps);

}  // namespace tiercel
