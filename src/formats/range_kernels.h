// The inner loop of range() and generate_series().
#pragma once

#include "types/vector.h"

namespace tiercel {

// Writes start + step * positions[i], or start + step * i if `positions` is null. Every term fits the integer lane.
void write_terms(std::int64_t start, std::int64_t step, const RowIndex* positions, std::size_t count, Lane lane,
                 void* out);

}  // namespace tiercel
