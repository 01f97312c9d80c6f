// Dates and times from their fields, and what the calendar says of them.
#include "common/error.h"
#include "functions/families.h"
#include "functions/moment.h"
#include "types/text_cursor.h"

namespace tiercel {
namespace {

using enum TypeId;
using core::Checked;
using core::DatePart;
using std::int64_t;

Checked<int64_t> make_time(int64_t hour, int64_t minute, double seconds) {
  if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(seconds >= 0 && seconds <= 60)) {
    return core::failure<int64_t>(core::Status::kInvalid);
  }
  const auto micros = static_cast<int64_t>(core::round_half_away_from_zero(seconds * 1e6));
  return core::within<int64_t>({Int128{hour * core::kMicrosPerHour + minute * core::kMicrosPerMinute + micros}}, 0,
                               core::kMicrosPerDay);
}

Vector make_timestamps(const Call& call) {
  return map_rows<int64_t, int64_t, int64_t, int64_t, int64_t, double>(
      call, [](int64_t year, int64_t month, int64_t day, int64_t hour, int64_t minute, double seconds) {
        const Checked<std::int32_t> date = core::make_date(year, month, day);
        const Checked<int64_t> time = make_time(hour, minute, seconds);
        if (!date.ok() || !time.ok()) return core::failure<int64_t>(core::Status::kInvalid);
        return core::finite_timestamp(Moment{date.value, time.value}.micros());
      });
}

std::vector<ScalarFunction> make_timestamp_overloads(TypeId result) {
  return {{.parameters = {kBigInt, kBigInt, kBigInt, kBigInt, kBigInt, kDouble},
           .result = result,
           .kernel = make_timestamps,
           .can_fail = true},
          {.parameters = {kBigInt},
           .result = result,
           .kernel = per_row([](int64_t micros) { return core::finite_timestamp(micros); }),
           .can_fail = true}};
}

void register_makers(FunctionRegistry& registry) {
  registry.add_scalar({.name = "make_date",
                       .parameters = "year, month, day",
                       .doc = "The date with these fields; or, from one number, that many days after 1970-01-01.",
                       .example = {"make_date(2024, 2, 29)", "2024-02-29"}},
                      {{.parameters = {kBigInt, kBigInt, kBigInt},
                        .result = kDate,
                        .kernel = per_row([](int64_t y, int64_t m, int64_t d) { return core::make_date(y, m, d); }),
                        .core = "make_date",
                        .can_fail = true},
                       {.parameters = {kInteger},
                        .result = kDate,
                        .kernel = per_row([](std::int32_t days) { return core::finite_date(days); }),
                        .core = "finite_date",
                        .can_fail = true}});
  registry.add_scalar({.name = "make_time",
                       .parameters = "hour, minute, seconds",
                       .doc = "The time with these fields.",
                       .example = {"make_time(13, 45, 10.5)", "13:45:10.5"}},
                      {{.parameters = {kBigInt, kBigInt, kDouble},
                        .result = kTime,
                        .kernel = per_row([](int64_t h, int64_t m, double s) { return make_time(h, m, s); }),
                        .can_fail = true}});
  registry.add_scalar(
      {.name = "make_timestamp",
       .parameters = "year, month, day, hour, minute, seconds",
       .doc = "The timestamp with these fields; or, from one number, that many microseconds after 1970.",
       .example = {"make_timestamp(2024, 2, 29, 13, 45, 10)", "2024-02-29 13:45:10"}},
      make_timestamp_overloads(kTimestamp));
  registry.add_scalar({.name = "make_timestamptz",
                       .parameters = "year, month, day, hour, minute, seconds",
                       .doc = "As make_timestamp, in UTC.",
                       .example = {"make_timestamptz(2024, 2, 29, 13, 45, 10)", "2024-02-29 13:45:10+00"}},
                      make_timestamp_overloads(kTimestampTz));
}

std::vector<ScalarFunction> of_dates(Type result, Kernel kernel) {
  constexpr TypeId kTypes[] = {kDate, kTimestamp};
  std::vector<ScalarFunction> overloads;
  add_for_types(overloads, kTypes,
                {.parameters = {kAnyType}, .result = result, .kernel = kernel, .analyze = analyze_null_if_infinite});
  return overloads;
}

Vector day_names(const Call& call) {
  return map_moments(call, [](Moment moment) { return kDayNames[moment.part(DatePart::kDayOfWeek)]; });
}

Vector month_names(const Call& call) {
  return map_moments(call, [](Moment moment) { return kMonthNames[moment.part(DatePart::kMonth) - 1]; });
}

Vector month_lengths(const Call& call) {
  return map_moments(call, [](Moment moment) {
    const core::CivilDate date = core::to_civil(moment.days);
    return core::days_in_month(date.year, date.month);
  });
}

Vector last_days(const Call& call) {
  return map_moments(call, [](Moment moment) {
    const core::CivilDate date = core::to_civil(moment.days);
    const Checked<std::int32_t> last =
        core::make_date(date.year, date.month, core::days_in_month(date.year, date.month));
    if (!last.ok()) throw Error(ErrorCode::kOutOfRange, "the last day of the month is out of range for DATE");
    return last.value;
  });
}

Vector julian_days(const Call& call) {
  constexpr double kDaysBefore1970 = 2'440'588;
  return map_moments(call, [](Moment moment) {
    return static_cast<double>(moment.days) + kDaysBefore1970 + static_cast<double>(moment.time) / core::kMicrosPerDay;
  });
}

void register_facts(FunctionRegistry& registry) {
  registry.add_scalar(
      {"dayname", {}, "x", "The day of the week, in English.", {"dayname(DATE '2024-08-15')", "Thursday"}},
      of_dates(kVarchar, day_names));
  registry.add_scalar({"monthname", {}, "x", "The month, in English.", {"monthname(DATE '2024-08-15')", "August"}},
                      of_dates(kVarchar, month_names));
  registry.add_scalar(
      {"days_in_month", {}, "x", "The length of the month.", {"days_in_month(DATE '2024-02-15')", "29"}},
      of_dates(kBigInt, month_lengths));
  std::vector<ScalarFunction> last_day = of_dates(kDate, last_days);
  last_day.front().analyze = [](CallSite& site) {
    analyze_null_if_infinite(site);
    site.can_fail = site.range_of(0).max >= core::kInfiniteDate - 31;
  };
  registry.add_scalar(
      {"last_day", {}, "x", "The last day of the month.", {"last_day(DATE '2024-02-15')", "2024-02-29"}},
      std::move(last_day));
  registry.add_scalar(
      {"julian", {"jd"}, "x", "The Julian day, counted from midnight.", {"julian(DATE '2024-08-15')", "2460538.0"}},
      of_dates(kDouble, julian_days));
}

// TIMESTAMPTZ is always in UTC, so every offset is 0 and a change of zone is a change of type.

std::vector<ScalarFunction> offset_overloads() {
  std::vector<ScalarFunction> overloads =
      of_dates(kBigInt, [](const Call& call) { return map_moments(call, [](Moment) { return 0; }); });
  overloads.push_back(overloads.front());
  overloads.back().parameters = {kTime};
  return overloads;
}

Vector change_zone(const Call& call) {
  return map_rows<std::string_view, int64_t>(call, [](std::string_view zone, int64_t micros) {
    if (!is_utc_name(zone))
      throw Error(ErrorCode::kUnsupported, "the time zone \"{}\" is not supported: only UTC is", zone);
    return micros;
  });
}

void register_zones(FunctionRegistry& registry) {
  std::vector<ScalarFunction> timezone = offset_overloads();
  timezone.push_back(
      {.parameters = {kVarchar, kTimestamp},
       .result = kTimestamp,
       .kernel = change_zone,
       .bind = [](Binding& binding) { binding.result = binding.result == kTimestamp ? kTimestampTz : kTimestamp; },
       .can_fail = true});
  registry.add_scalar({.name = "timezone",
                       .parameters = "[zone, ]x",
                       .doc = "The offset from UTC in seconds; or x AT TIME ZONE zone, which must be UTC.",
                       .example = {"TIMESTAMP '2024-08-15 13:45' AT TIME ZONE 'UTC'", "2024-08-15 13:45:00+00"}},
                      std::move(timezone));
  registry.add_scalar(
      {"timezone_hour", {}, "x", "The hours of the offset from UTC.", {"timezone_hour(DATE '2024-08-15')", "0"}},
      offset_overloads());
  registry.add_scalar(
      {"timezone_minute", {}, "x", "The minutes of the offset from UTC.", {"timezone_minute(DATE '2024-08-15')", "0"}},
      offset_overloads());
}

}  // namespace

void register_calendar_functions(FunctionRegistry& registry) {
  register_makers(registry);
  register_facts(registry);
  register_zones(registry);
}

}  // namespace tiercel
