// Arithmetic on dates, timestamps and intervals. An infinite value stays infinite, and a finite one never becomes so.
#pragma once

#include "types/core/arithmetic.h"
#include "types/core/cast.h"
#include "types/core/near_calendar.h"

namespace tiercel::core {

constexpr bool is_finite_date(Int128 days) { return days > -kInfiniteDate && days < kInfiniteDate; }
constexpr bool is_finite_timestamp(Int128 micros) {
  return micros > -kInfiniteTimestamp && micros < kInfiniteTimestamp;
}

constexpr Checked<Int32> finite_date(Int128 days) {
  return within<Int32>({days}, 1 - kInfiniteDate, kInfiniteDate - 1);
}

// The earliest is a midnight, so that every timestamp's date is a timestamp too.
constexpr Checked<Int64> finite_timestamp(Int128 micros) {
  return within<Int64>({micros}, -kInfiniteTimestamp / kMicrosPerDay * kMicrosPerDay, kInfiniteTimestamp - 1);
}

constexpr Checked<Interval> make_interval(Int128 months, Int128 days, Int128 micros) {
  const Interval result = {static_cast<Int32>(months), static_cast<Int32>(days), static_cast<Int64>(micros)};
  if (result.months != months || result.days != days || result.micros != micros) return failure<Interval>();
  return {result};
}

constexpr Checked<Int32> make_date(Int64 year, Int64 month, Int64 day) {
  if (year != static_cast<Int32>(year) || month < 1 || month > 12) return failure<Int32>();
  CivilDate date = {static_cast<Int32>(year), static_cast<Int32>(month), 1};
  if (day < 1 || day > days_in_month(date.year, date.month)) return failure<Int32>();
  return finite_date(from_civil(date) + day - 1);
}

constexpr Checked<Int64> date_to_timestamp(Int32 days) {
  if (!is_finite_date(days)) return {days < 0 ? -kInfiniteTimestamp : kInfiniteTimestamp};
  return finite_timestamp(Int128{days} * kMicrosPerDay);
}

constexpr Int32 timestamp_to_date(Int64 micros) {
  if (!is_finite_timestamp(micros)) return micros < 0 ? -kInfiniteDate : kInfiniteDate;
  return static_cast<Int32>(floor_divide(micros, kMicrosPerDay));
}

constexpr Int64 time_of_day(Int64 micros) {
  return micros % kMicrosPerDay + (micros % kMicrosPerDay < 0 ? kMicrosPerDay : 0);
}

// To the nearest multiple of `unit`.
constexpr Checked<Int64> round_timestamp(Int64 micros, Int64 unit) {
  return is_finite_timestamp(micros) ? finite_timestamp(Int128{reduce_scale(micros, unit)} * unit)
                                     : Checked<Int64>{micros};
}

constexpr Int64 nanos_to_micros(Int64 nanos) {
  return is_finite_timestamp(nanos) ? reduce_scale(nanos, Int64{1000}) : nanos;
}

constexpr Checked<Int64> micros_to_nanos(Int64 micros) {
  return is_finite_timestamp(micros) ? finite_timestamp(Int128{micros} * 1000) : Checked<Int64>{micros};
}

// Around the clock, so months and days change nothing.
constexpr Int64 add_to_time(Int64 time, Interval interval, Int64 sign) {
  return time_of_day(time + sign * (interval.micros % kMicrosPerDay));
}

constexpr Checked<Int32> add_days(Int32 date, Int64 days) {
  return is_finite_date(date) ? finite_date(Int128{date} + days) : Checked<Int32>{date};
}

// A day past the end of the new month becomes its last.
constexpr Int64 add_months(Int64 days, Int64 months) {
  if (months == 0) return days;
  const CivilDate date = to_civil(days);
  const Int64 index = Int64{date.year} * 12 + date.month - 1 + months;
  const auto year = static_cast<Int32>(floor_divide(index, 12));
  const auto month = static_cast<Int32>(index - Int64{year} * 12 + 1);
  const Int32 last_day = date.day <= 28 ? date.day : days_in_month(year, month);
  return from_civil({year, month, date.day < last_day ? date.day : last_day});
}

// `sign` is 1 or -1.
constexpr Checked<Int64> add_interval(Int64 timestamp, Interval interval, Int64 sign) {
  if (!is_finite_timestamp(timestamp)) return {timestamp};
  const Int64 days = add_months(timestamp_to_date(timestamp), sign * interval.months) + sign * interval.days;
  return finite_timestamp(Int128{days} * kMicrosPerDay + time_of_day(timestamp) + Int128{sign} * interval.micros);
}

constexpr Checked<Interval> add_intervals(Interval a, Interval b, Int128 sign) {
  return make_interval(a.months + sign * b.months, a.days + sign * b.days, a.micros + sign * b.micros);
}

constexpr Checked<Interval> subtract_timestamps(Int64 a, Int64 b) {
  if (!is_finite_timestamp(a) || !is_finite_timestamp(b)) return failure<Interval>(Status::kInvalid);
  const Int128 difference = Int128{a} - b;
  const auto micros = static_cast<Int64>(difference);
  if (micros != difference) return failure<Interval>();
  return make_interval(0, micros / kMicrosPerDay, micros % kMicrosPerDay);
}

constexpr Checked<Interval> multiply_interval(Interval interval, Int128 factor) {
  return make_interval(factor * interval.months, factor * interval.days, factor * interval.micros);
}

// The fraction of a month carries into days, and that of a day into time.
constexpr Checked<Interval> fractional_interval(double months, double days, double micros) {
  constexpr double kLimit = 2147483648.0;
  if (!(months >= -kLimit && months < kLimit && days >= -kLimit && days < kLimit)) return failure<Interval>();
  const auto to_six_places = [](double value) { return round_half_to_even(value * 1e6) / 1e6; };
  const auto whole = [](double value) { return static_cast<double>(static_cast<Int64>(value)); };
  const double carried_days = to_six_places((months - whole(months)) * 30);
  const double seconds = to_six_places((days - whole(days) + carried_days - whole(carried_days)) * 86400);
  const double extra_days = whole(seconds / 86400);
  const Checked<Int128> time = float_to_integer(micros + (seconds - extra_days * 86400) * 1e6);
  if (!time.ok()) return failure<Interval>();
  return make_interval(static_cast<Int64>(months), static_cast<Int64>(whole(days) + whole(carried_days) + extra_days),
                       time.value);
}

constexpr Checked<Interval> scale_interval(Interval interval, double factor) {
  return fractional_interval(interval.months * factor, interval.days * factor,
                             static_cast<double>(interval.micros) * factor);
}

constexpr Checked<Interval> divide_interval(Interval interval, double divisor) {
  if (divisor == 0) return failure<Interval>(Status::kDivisionByZero);
  return fractional_interval(interval.months / divisor, interval.days / divisor,
                             static_cast<double>(interval.micros) / divisor);
}

}  // namespace tiercel::core
