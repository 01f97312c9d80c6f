// The form in which aggregates hold values. It has four lanes, so that little code serves every type: integers of up to
// 64 bits, dictionary codes and floats all become words that compare as the values do.
#pragma once

#include "types/facts.h"
#include "types/order_key.h"

namespace tiercel {

constexpr Lane held_lane(Lane lane) {
  return lane == Lane::kInt128 || lane == Lane::kInterval || lane == Lane::kString ? lane : Lane::kInt64;
}

// The inverse of order_key().
inline double double_of_word(std::int64_t word) {
  if (word > order_key(std::numeric_limits<double>::infinity())) return std::numeric_limits<double>::quiet_NaN();
  return word < 0 ? -std::bit_cast<double>(-word) : std::bit_cast<double>(word);
}

// Both keep the validity, and the first gives a flat vector.
Vector to_held(Vector values, std::size_t count, const ColumnLayout& layout, Arena& arena);
Vector from_held(Vector held, std::size_t count, const ColumnLayout& layout, Arena& arena);

// Calls visit(T{}) with the C++ type in which values of the lane are held.
template <typename Visit>
decltype(auto) dispatch_held(Lane lane, Visit&& visit) {
  switch (held_lane(lane)) {
    case Lane::kInt128:
      return visit(Int128{});
    case Lane::kInterval:
      return visit(Interval{});
    case Lane::kString:
      return visit(StringRef{});
    default:
      return visit(std::int64_t{});
  }
}

}  // namespace tiercel
