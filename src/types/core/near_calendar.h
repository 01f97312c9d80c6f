// The conversions of calendar.h in unsigned 32-bit arithmetic, which is several times quicker and covers every likely
// date.
#pragma once

#include "types/core/calendar.h"

namespace tiercel::core {

// The days on which civil_from_near_days() is right: from March of the year 0, for over two million years.
inline constexpr Int32 kFirstNearDay = -719'468;
inline constexpr Int32 kLastNearDay = 1'000'000'000;

// civil_from_days() in 32 bits and without branches, so that loops over it vectorize.
constexpr CivilDate civil_from_near_days(Int32 days) {
  const UInt32 quarter_days = (static_cast<UInt32>(days) - static_cast<UInt32>(kFirstNearDay)) * 4 + 3;
  const UInt32 century = quarter_days / 146'097;
  const UInt32 within_century = (quarter_days - century * 146'097) | 3;
  const UInt32 year = within_century / 1461;
  const UInt32 day_since_march = (within_century - year * 1461) / 4;
  const UInt32 months_since_march = (day_since_march * 535 + 332) >> 14;
  const UInt32 next_year = day_since_march >= 306 ? 1 : 0;
  return {static_cast<Int32>(century * 100 + year + next_year),
          static_cast<Int32>(months_since_march + 3 - 12 * next_year),
          static_cast<Int32>(day_since_march - ((months_since_march * 979 + 16) >> 5) + 1)};
}

// These two take any date, and the quick way where they can.
constexpr CivilDate to_civil(Int64 days) {
  const bool is_near = days >= kFirstNearDay && days <= kLastNearDay;
  return is_near ? civil_from_near_days(static_cast<Int32>(days)) : civil_from_days(days);
}

constexpr Int64 from_civil(CivilDate date) {
  if (date.year < 1 || date.year > 2'000'000) return days_from_civil(date);
  const auto year = static_cast<UInt32>(date.year - (date.month < 3 ? 1 : 0));
  const auto months_since_march = static_cast<UInt32>(date.month + (date.month < 3 ? 9 : -3));
  const UInt32 day_of_year = (months_since_march * 979 + 16) >> 5;
  return Int64{year * 365 + year / 4 - year / 100 + year / 400 + day_of_year} + date.day - 1 + kFirstNearDay;
}

}  // namespace tiercel::core
