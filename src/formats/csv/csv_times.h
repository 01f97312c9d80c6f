// Dates and times as people write them: 2024-01-31, 31/01/2024, 1/31/24 5:30 PM, 31-Jan-24, January 31st, 2024.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "types/type.h"

namespace tiercel::csv {

// Which of the two numbers before a year is the day.
enum class DayOrder : std::uint8_t { kUnknown, kDayFirst, kMonthFirst };

struct WrittenClock {
  std::int64_t nanos = 0;  // From midnight.
  std::optional<std::int64_t> offset_seconds;
};

struct WrittenMoment {
  std::int32_t year = 0;
  std::int32_t first = 0;  // The month and the day, or if `has_open_order`, perhaps the reverse.
  std::int32_t second = 0;
  bool has_open_order = false;
  bool has_points = false;  // As in 31.01.2024, which is all but never written with the month first.
  int infinity_sign = 0;
  std::optional<WrittenClock> clock;

  // Nothing if there is no such day.
  std::optional<std::int32_t> days(DayOrder order) const;
  // As a DATE, TIMESTAMP, TIMESTAMP_NS or TIMESTAMPTZ on that day. Nothing if the type would lose any of the time.
  std::optional<std::int64_t> on_day(std::int32_t day, TypeId type) const;
};

// The text is trimmed.
std::optional<WrittenMoment> read_moment(std::string_view text);
// In microseconds. It takes no zone.
std::optional<std::int64_t> read_time_of_day(std::string_view text);

}  // namespace tiercel::csv
