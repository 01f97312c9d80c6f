// How the engine's dates, times and intervals are counted.
#pragma once

#include <cstdint>
#include <limits>

namespace tiercel::python {

inline constexpr std::int64_t kSecondsPerDay = 86'400;
inline constexpr std::int64_t kMicrosPerSecond = 1'000'000;
inline constexpr std::int64_t kMicrosPerDay = kSecondsPerDay * kMicrosPerSecond;

template <typename Ticks>
bool is_infinite(Ticks ticks) {
  return ticks == std::numeric_limits<Ticks>::max() || ticks == -std::numeric_limits<Ticks>::max();
}

struct ArrowInterval {
  // Python has no months, so one counts as 30 days.
  std::int64_t whole_days() const { return std::int64_t{months} * 30 + days; }

  std::int32_t months;
  std::int32_t days;
  std::int64_t nanoseconds;
};

}  // namespace tiercel::python
