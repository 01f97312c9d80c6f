// The evaluator's own inner loops: comparing into bitmaps, blending by a mask, and logic on bitmaps.
#pragma once

#include "types/vector.h"

namespace tiercel {

enum class Relation : std::uint8_t { kEqual, kLess };

// Bit i of the result tells whether row i of `a` and of `b` are so related, in SQL's order. Both are flat or constant
// and have one type. The bits outside `rows` (null for all) are unspecified, and validity plays no part.
std::uint64_t* compare_rows(Relation relation, Vector a, Vector b, const std::uint64_t* rows, std::size_t row_count,
                            Arena& arena);

// Copies the rows of `mask` from a flat or constant vector to `out`, which has its lane.
void blend_rows(Vector source, const std::uint64_t* mask, std::size_t row_count, void* out);

std::uint64_t* invert_bits(const std::uint64_t* words, std::size_t row_count, Arena& arena);

// Clears from `mask` the rows that are valid and whose bit in `values` is `value`. Returns whether any row is left.
bool remove_rows(std::uint64_t* mask, const std::uint64_t* values, bool value, const std::uint64_t* validity,
                 std::size_t row_count);

}  // namespace tiercel
