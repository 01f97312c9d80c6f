// What a value is compared by: something whose plain `<` is SQL's order.
#pragma once

#include <bit>
#include <limits>

#include "types/vector.h"

namespace tiercel {

// A float becomes a signed integer of its size, with -0.0 as 0.0 and all NaNs as one value above infinity.
template <typename T>
[[gnu::always_inline]] inline auto order_key(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    using Key = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    constexpr auto kInfinity = std::bit_cast<Key>(std::numeric_limits<T>::infinity());
    const auto bits = std::bit_cast<Key>(value);
    const Key magnitude = bits & std::numeric_limits<Key>::max();
    return magnitude > kInfinity ? kInfinity + 1 : bits < 0 ? -magnitude : magnitude;
  } else if constexpr (std::is_same_v<T, Interval>) {
    return core::interval_length(value);
  } else {
    return value;
  }
}

}  // namespace tiercel
