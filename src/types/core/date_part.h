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
  kYearWeek,
  kEra,
  kHour,
  kMinute,
  kSecond,
  kMillisecond,
  kMicrosecond,
  kEpoch,
};

inline constexpr Int64 kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr Int64 kMicrosPerHour = 60 * kMicrosPerMinute;

// Monday is 1 and Sunday is 7.
constexpr Int64 iso_day_of_week(Int64 days) { return days + 3 - floor_divide(days + 3, 7) * 7 + 1; }

constexpr Int64 day_of_year(Int64 days) { return days - from_civil({to_civil(days).year, 1, 1}) + 1; }

// An ISO week belongs to the year of its Thursday.
constexpr Int64 thursday_of_week(Int64 days) { return days + 4 - iso_day_of_week(days); }

constexpr Int64 iso_week(Int64 days) { return (day_of_year(thursday_of_week(days)) + 6) / 7; }
constexpr Int64 iso_year(Int64 days) { return to_civil(thursday_of_week(days)).year; }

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
  if (part == DatePart::kDayOfWeek) return iso_day_of_week(days) % 7;
  if (part == DatePart::kIsoDayOfWeek) return iso_day_of_week(days);
  const CivilDate date = to_civil(days);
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
    case DatePart::kDayOfYear:
      return day_of_year(days);
    case DatePart::kWeek:
      return iso_week(days);
    case DatePart::kYearWeek:
      return iso_year(days) * 100 + (iso_year(days) > 0 ? iso_week(days) : -iso_week(days));
    case DatePart::kEra:
      return date.year > 0 ? 1 : 0;
    default:
      return iso_year(days);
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
    const CivilDate date = to_civil(days);
    const Int32 months = months_in(part);
    if (months == 1) return days - date.day + 1;
    if (months < 12) return from_civil({date.year, (date.month - 1) / months * months + 1, 1});
    return from_civil({date.year / (months / 12) * (months / 12), 1, 1});
  }
  if (part == DatePart::kIsoYear) days -= (date_part(DatePart::kWeek, days, 0) - 1) * 7;
  return part >= DatePart::kWeek ? days - iso_day_of_week(days) + 1 : days;
}

constexpr Checked<Int64> truncate_timestamp(DatePart part, Int64 micros) {
  if (part == DatePart::kEra) return failure<Int64>(Status::kInvalid);
  if (!is_finite_timestamp(micros)) return {micros};
  if (part >= DatePart::kHour) return finite_timestamp(Int128{floor_divide(micros, micros_in(part))} * micros_in(part));
  return finite_timestamp(Int128{truncate_days(part, timestamp_to_date(micros))} * kMicrosPerDay);
}

constexpr Interval truncate_interval(DatePart part, Interval interval) {
  if (part == DatePart::kIsoYear) part = DatePart::kYear;
  if (part <= DatePart::kMonth) return {interval.months / months_in(part) * months_in(part), 0, 0};
  if (part == DatePart::kWeek || part == DatePart::kYearWeek) return {interval.months, interval.days / 7 * 7, 0};
  return {interval.months, interval.days,
          part < DatePart::kHour ? 0 : interval.micros / micros_in(part) * micros_in(part)};
}

}  // namespace tiercel::core
