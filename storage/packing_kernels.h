// The loops that pack integers into narrow lanes and unpack them. No lane here has 128 bits.
#pragma once

#include "storage/distinct_sketch.h"
#include "types/vector.h"

namespace tiercel {

// out[i] = (values[i] + frame) * factor, wrapping around in the lane of `out`.
void reframe(Vector values, std::size_t count, std::int64_t frame, std::int64_t factor, Lane out_lane, void* out);

// Of some integers, at least one.
struct IntegerProfile {
  std::int64_t min;
  std::int64_t max;
  bool ascending;
  bool strictly_ascending;
};
IntegerProfile profile_integers(const std::int64_t* values, std::size_t count);

void sketch_integers(const std::int64_t* values, std::size_t count, DistinctSketch& sketch);

// out[i] = units[i] / divisor, computed in double and rounded to the float lane of `out`.
void unscale(const std::int64_t* units, std::size_t count, double divisor, Lane out_lane, void* out);

}  // namespace tiercel
