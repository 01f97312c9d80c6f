// The proleptic Gregorian calendar. A DATE counts days, and a TIMESTAMP microseconds, from 1970-01-01.
#pragma once

#include "types/core/portable.h"

namespace tiercel::core {

// The largest magnitudes stand for 'infinity' and '-infinity'.
inline constexpr Int32 kInfiniteDate = 0x7fffffff;
inline constexpr Int64 kInfiniteTimestamp = 0x7fffffffffffffff;

struct CivilDate {
  Int32 year;   // 0 is 1 BC.
  Int32 month;  // From 1.
  Int32 day;    // From 1.
};

constexpr Int64 floor_divide(Int64 value, Int64 divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

constexpr bool is_leap_year(Int32 year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

constexpr Int32 days_in_month(Int32 year, Int32 month) {
  if (month == 2) return is_leap_year(year) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

// Both conversions start the year in March, which puts the leap day last and makes month lengths a linear function.
inline constexpr Int64 kDaysPer400Years = 146'097;
inline constexpr Int64 kDaysFromYearZeroMarchToEpoch = 719'468;

constexpr Int64 days_from_civil(CivilDate date) {
  const Int64 year = Int64{date.year} - (date.month < 3 ? 1 : 0);
  const Int64 months_since_march = (date.month + 9) % 12;
  const Int64 leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
  return year * 365 + leap_days + (months_since_march * 153 + 2) / 5 + date.day - 1 - kDaysFromYearZeroMarchToEpoch;
}

constexpr CivilDate civil_from_days(Int64 days) {
  // Counting in quarter days spreads the leap days evenly over centuries, and over the years of a century.
  const Int64 quarter_days = (days + kDaysFromYearZeroMarchToEpoch) * 4 + 3;
  const Int64 century = floor_divide(quarter_days, kDaysPer400Years);
  const UInt32 within_century = static_cast<UInt32>(quarter_days - century * kDaysPer400Years) | 3;
  const UInt32 day_since_march = within_century % 1461 / 4;
  const UInt32 months_since_march = (day_since_march * 5 + 2) / 153;
  const bool next_year = months_since_march >= 10;
  return {static_cast<Int32>(century * 100 + within_century / 1461 + (next_year ? 1 : 0)),
          static_cast<Int32>(next_year ? months_since_march - 9 : months_since_march + 3),
          static_cast<Int32>(day_since_march - (months_since_march * 153 + 2) / 5 + 1)};
}

}  // namespace tiercel::core
