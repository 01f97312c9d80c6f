// The fields of finite dates, timestamps and intervals, and truncation to them.
#pragma once

#include "types/core/date_arithmetic.h"

namespace tiercel::core {

// The parts of a date come before those of a time.
enum class DatePart : unsigned char {
  kMillennium,
  kCentury,
  kDecade,
  kYear,
  kQuarter,
  kMonth,
  kDay,
  kDayOfWeek,
  kDayOfYear,
  kIsoDayOfWeek,
  kWeek,
  kIsoYear,
  kHour,
  kMinute,
  kSecond,
  kMillisecond,
  kMicrosecond,
  kEpoch,
};

inline constexpr Int64 kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr Int64 kMicrosPerHour = 60 * kMicrosPerMinute;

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

// Monday is 1 and Sunday is 7.
constexpr Int64 iso_day_of_week(Int64 days) { return days + 3 - floor_divide(days + 3, 7) * 7 + 1; }

constexpr Int64 day_of_year(Int64 days) { return days - days_from_civil({civil_from_days(days).year, 1, 1}) + 1; }

// An ISO week belongs to the year of its Thursday.
constexpr Int64 thursday_of_week(Int64 days) { return days + 4 - iso_day_of_week(days); }

constexpr Int64 time_part(DatePart part, Int64 micros) {
  switch (part) {
    case DatePart::kHour:
      return micros / kMicrosPerHour;
    case DatePart::kMinute:
      return micros % kMicrosPerHour / kMicrosPerMinute;
    case DatePart::kSecond:
      return micros % kMicrosPerMinute / kMicrosPerSecond;
    case DatePart::kMillisecond:
      return micros % kMicrosPerMinute / 1000;
    default:
      return micros % kMicrosPerMinute;
  }
}

// Any part but kEpoch. `time` counts microseconds from midnight.
constexpr Int64 date_part(DatePart part, Int64 days, Int64 time) {
  if (part >= DatePart::kHour) return time_part(part, time);
  const CivilDate date = civil_from_days(days);
  const auto era_of = [&](Int32 years) { return date.year > 0 ? (date.year - 1) / years + 1 : date.year / years - 1; };
  switch (part) {
    case DatePart::kMillennium:
      return era_of(1000);
    case DatePart::kCentury:
      return era_of(100);
    case DatePart::kDecade:
      return date.year / 10;
    case DatePart::kYear:
      return date.year;
    case DatePart::kQuarter:
      return (date.month + 2) / 3;
    case DatePart::kMonth:
      return date.month;
    case DatePart::kDay:
      return date.day;
    case DatePart::kDayOfWeek:
      return iso_day_of_week(days) % 7;
    case DatePart::kDayOfYear:
      return day_of_year(days);
    case DatePart::kIsoDayOfWeek:
      return iso_day_of_week(days);
    case DatePart::kWeek:
      return (day_of_year(thursday_of_week(days)) + 6) / 7;
    default:
      return civil_from_days(thursday_of_week(days)).year;
  }
}

// The length of a part from kMillennium to kMonth.
constexpr Int32 months_in(DatePart part) {
  constexpr Int32 kMonths[] = {12'000, 1200, 120, 12, 3, 1};
  return kMonths[static_cast<int>(part)];
}

// The length of a part from kHour on.
constexpr Int64 micros_in(DatePart part) {
  constexpr Int64 kMicros[] = {kMicrosPerHour, kMicrosPerMinute, kMicrosPerSecond, 1000, 1, kMicrosPerSecond};
  return kMicros[static_cast<int>(part) - static_cast<int>(DatePart::kHour)];
}

// Any part but kEpoch. An interval has no place in a week or a year.
constexpr Checked<Int64> interval_part(DatePart part, Interval interval) {
  if (part >= DatePart::kHour) return {time_part(part, interval.micros)};
  if (part <= DatePart::kYear) return {interval.months / months_in(part)};
  if (part == DatePart::kQuarter) return {interval.months % 12 / 3 + 1};
  if (part == DatePart::kMonth) return {interval.months % 12};
  return part == DatePart::kDay ? Checked<Int64>{interval.days} : failure<Int64>(Status::kInvalid);
}

// A year counts as 365.25 days, and another month as 30.
constexpr double interval_seconds(Interval interval) {
  const Int64 years = interval.months / 12;
  const Int64 days = years * 365 + interval.months % 12 * 30 + interval.days;
  return static_cast<double>(days * 86'400 + years * 21'600) + static_cast<double>(interval.micros) / 1e6;
}

constexpr Int64 truncate_days(DatePart part, Int64 days) {
  if (part <= DatePart::kMonth) {
    const CivilDate date = civil_from_days(days);
    const Int32 months = months_in(part);
    if (months < 12) return days_from_civil({date.year, (date.month - 1) / months * months + 1, 1});
    return days_from_civil({date.year / (months / 12) * (months / 12), 1, 1});
  }
  if (part == DatePart::kIsoYear) days -= (date_part(DatePart::kWeek, days, 0) - 1) * 7;
  return part == DatePart::kWeek || part == DatePart::kIsoYear ? days - iso_day_of_week(days) + 1 : days;
}

constexpr Checked<Int64> truncate_timestamp(DatePart part, Int64 micros) {
  if (!is_finite_timestamp(micros)) return {micros};
  if (part >= DatePart::kHour) return finite_timestamp(Int128{floor_divide(micros, micros_in(part))} * micros_in(part));
  return finite_timestamp(Int128{truncate_days(part, timestamp_to_date(micros))} * kMicrosPerDay);
}

constexpr Interval truncate_interval(DatePart part, Interval interval) {
  if (part == DatePart::kIsoYear) part = DatePart::kYear;
  if (part <= DatePart::kMonth) return {interval.months / months_in(part) * months_in(part), 0, 0};
  if (part == DatePart::kWeek) return {interval.months, interval.days / 7 * 7, 0};
  return {interval.months, interval.days,
          part < DatePart::kHour ? 0 : interval.micros / micros_in(part) * micros_in(part)};
}

}  // namespace tiercel::core
