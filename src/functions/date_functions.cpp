// The fields of dates, times, timestamps and intervals. A field of an infinite value is NULL.
#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"
#include "functions/arithmetic_kernels.h"
#include "functions/families.h"
#include "functions/moment.h"
#include "functions/row_adapter.h"
#include "functions/trends.h"

namespace tiercel {
namespace {

using enum TypeId;
using core::DatePart;

constexpr TypeId kTypesWithParts[] = {kDate, kTimestamp, kInterval, kTime};

struct PartInfo {
  DatePart part;
  FunctionInfo function;
  std::vector<std::string_view> spellings;  // What else date_part() and date_trunc() take.
  std::optional<IntegerRange> cycle;        // The values of a part that repeats. Any other part never decreases.
};

// In the order of DatePart.
const std::vector<PartInfo>& all_parts() {
  static const std::vector<PartInfo> kParts = {
      {DatePart::kMillennium,
       {"millennium", {}, "x", "The millennium; the third began in 2001.", {"millennium(DATE '2024-08-15')", "3"}},
       {"millennia", "millenniums", "millenium", "mil", "mils"}},
      {DatePart::kCentury,
       {"century", {}, "x", "The century; the 21st began in 2001.", {"century(DATE '2024-08-15')", "21"}},
       {"centuries", "cent"}},
      {DatePart::kDecade,
       {"decade", {}, "x", "The year divided by ten.", {"decade(DATE '2024-08-15')", "202"}},
       {"decades", "dec", "decs"}},
      {DatePart::kYear,
       {"year", {}, "x", "The year; 0 is 1 BC.", {"year(DATE '2024-08-15')", "2024"}},
       {"years", "y", "yr", "yrs"}},
      {DatePart::kQuarter,
       {"quarter", {}, "x", "The quarter of the year, from 1.", {"quarter(DATE '2024-08-15')", "3"}},
       {"quarters"},
       IntegerRange{1, 4}},
      {DatePart::kMonth,
       {"month", {}, "x", "The month, from 1.", {"month(DATE '2024-08-15')", "8"}},
       {"months", "mon", "mons"},
       IntegerRange{1, 12}},
      {DatePart::kDay,
       {"day", {"dayofmonth"}, "x", "The day of the month, from 1.", {"day(DATE '2024-08-15')", "15"}},
       {"days", "d"},
       IntegerRange{1, 31}},
      {DatePart::kDayOfWeek,
       {"dayofweek", {"weekday"}, "x", "From 0 for Sunday to 6 for Saturday.", {"dayofweek(DATE '2024-08-15')", "4"}},
       {"dow"},
       IntegerRange{0, 6}},
      {DatePart::kDayOfYear,
       {"dayofyear", {}, "x", "The day of the year, from 1.", {"dayofyear(DATE '2024-08-15')", "228"}},
       {"doy"},
       IntegerRange{1, 366}},
      {DatePart::kIsoDayOfWeek,
       {"isodow", {}, "x", "From 1 for Monday to 7 for Sunday.", {"isodow(DATE '2024-08-18')", "7"}},
       {},
       IntegerRange{1, 7}},
      {DatePart::kWeek,
       {"week", {"weekofyear"}, "x", "The ISO week, from 1.", {"week(DATE '2024-12-30')", "1"}},
       {"weeks", "w"},
       IntegerRange{1, 53}},
      {DatePart::kIsoYear, {"isoyear", {}, "x", "The year of the ISO week.", {"isoyear(DATE '2024-12-30')", "2025"}}},
      {DatePart::kYearWeek,
       {"yearweek", {}, "x", "The ISO year times 100, plus the week.", {"yearweek(DATE '2024-12-30')", "202501"}}},
      {DatePart::kEra, {"era", {}, "x", "1 from the year 1 on, and 0 before.", {"era(DATE '2024-08-15')", "1"}}},
      {DatePart::kHour,
       {"hour", {}, "x", "The hour.", {"hour(TIMESTAMP '2024-08-15 13:45:10')", "13"}},
       {"hours", "h", "hr", "hrs"},
       IntegerRange{0, 23}},
      {DatePart::kMinute,
       {"minute", {}, "x", "The minute of the hour.", {"minute(TIMESTAMP '2024-08-15 13:45:10')", "45"}},
       {"minutes", "m", "min", "mins"},
       IntegerRange{0, 59}},
      {DatePart::kSecond,
       {"second", {}, "x", "The whole seconds of the minute.", {"second(TIMESTAMP '2024-08-15 13:45:10')", "10"}},
       {"seconds", "s", "sec", "secs"},
       IntegerRange{0, 59}},
      {DatePart::kMillisecond,
       {"millisecond", {}, "x", "The milliseconds of the minute.", {"millisecond(INTERVAL '1.5 seconds')", "1500"}},
       {"milliseconds", "ms", "msec", "msecs", "msecond", "mseconds"},
       IntegerRange{0, 59'999}},
      {DatePart::kMicrosecond,
       {"microsecond", {}, "x", "The microseconds of the minute.", {"microsecond(INTERVAL '1.5 seconds')", "1500000"}},
       {"microseconds", "us", "usec", "usecs", "usecond", "useconds"},
       IntegerRange{0, 59'999'999}},
      {DatePart::kEpoch,
       {"epoch", {}, "x", "The seconds since 1970, or in an interval.", {"epoch(DATE '1970-01-02')", "86400.0"}}},
  };
  return kParts;
}

const PartInfo* look_up_part(std::string_view name) {
  const auto matches = [&](std::string_view spelling) { return equal_ignoring_case(name, spelling); };
  for (const PartInfo& info : all_parts()) {
    if (matches(info.function.name) || std::ranges::any_of(info.function.aliases, matches) ||
        std::ranges::any_of(info.spellings, matches)) {
      return &info;
    }
  }
  return nullptr;
}

const PartInfo& find_part(std::string_view name) {
  if (const PartInfo* info = look_up_part(name)) return *info;
  std::vector<std::string> names;
  for (const PartInfo& info : all_parts()) names.emplace_back(info.function.name);
  throw Error(ErrorCode::kInvalidArgument, "date part \"{}\" is not recognized", name)
      .suggest(closest_name(name, names));
}

// The argument as flat days in 32 bits, if they are all near ones.
std::optional<Vector> near_days(const Call& call) {
  const bool is_date = call.site.arguments[0].type == kDate;
  const Int128 unit = is_date ? 1 : core::kMicrosPerDay;
  const IntegerRange limits = {core::kFirstNearDay * unit,
                               std::min<Int128>(core::kLastNearDay * unit, core::kInfiniteTimestamp - 1)};
  if (!argument_within(call, 0, limits)) return std::nullopt;
  if (is_date) return argument_in_lane(call, 0, Lane::kInt32);
  return map_rows<std::int64_t>(call, [](std::int64_t micros) {
    return static_cast<std::int32_t>(core::floor_divide(micros, core::kMicrosPerDay));
  });
}

template <DatePart kPart>
Vector extract_part(const Call& call) {
  const Type type = call.site.arguments[0].type;
  if (type == kInterval) {
    if (kPart == DatePart::kEpoch)
      return map_rows<Interval>(call, [](Interval x) { return core::interval_seconds(x); });
    return map_rows<Interval>(call, [](Interval x) { return core::interval_part(kPart, x); });
  }
  if (kPart >= DatePart::kYear && kPart <= DatePart::kDay) {
    if (const auto days = near_days(call)) return extract_from_near_days(kPart, *days, call.row_count, call.arena);
  }
  return map_rows<std::int64_t>(call, [type](std::int64_t value) {
    const std::optional<Moment> moment = to_moment(type, value);
    if constexpr (kPart == DatePart::kEpoch) {
      return moment ? std::optional(moment->seconds()) : std::nullopt;
    } else {
      return moment ? std::optional(moment->part(kPart)) : std::nullopt;
    }
  });
}

void analyze_part(DatePart part, CallSite& site) {
  const Type type = site.arguments[0].type;
  if (type == kInterval) {
    site.can_fail = part != DatePart::kEpoch && !core::interval_part(part, {}).ok();
    return;
  }
  const std::optional<Moment> first = to_moment(type, static_cast<std::int64_t>(site.range_of(0).min));
  const std::optional<Moment> last = to_moment(type, static_cast<std::int64_t>(site.range_of(0).max));
  if (!first || !last) site.facts.nullable = true;
  if (const std::optional<IntegerRange>& cycle = all_parts()[static_cast<std::size_t>(part)].cycle) {
    site.facts.range = *cycle;
  } else if (part != DatePart::kEpoch &&
             (part != DatePart::kYearWeek || (first && first->part(DatePart::kIsoYear) > 0))) {
    site.facts.range = {first.value_or(Moment{-core::kInfiniteDate, 0}).part(part),
                        last.value_or(Moment{core::kInfiniteDate, 0}).part(part)};
  }
}

// Which of its cycles a part is in, such as the year for a month. It never falls within one.
Int128 cycle_of(DatePart part, Moment moment) {
  using enum DatePart;
  switch (part) {
    case kQuarter:
    case kMonth:
    case kDayOfYear:
      return moment.part(kYear);
    case kDay:
    case kDayOfWeek:
    case kIsoDayOfWeek:
      return moment.days - moment.part(part);
    case kWeek:
      return moment.part(kIsoYear);
    case kYearWeek:  // Weeks count down before the year 1.
      return moment.part(kIsoYear) > 0 ? 1 : std::min<std::int64_t>(moment.days, 0);
    case kHour:
      return moment.micros() - moment.time % core::kMicrosPerDay;
    case kMinute:
      return moment.micros() - moment.time % core::kMicrosPerHour;
    case kSecond:
    case kMillisecond:
    case kMicrosecond:
      return moment.micros() - moment.time % core::kMicrosPerMinute;
    default:
      return 0;
  }
}

bool lies_in_one_cycle(DatePart part, const Type& type, const IntegerRange& values) {
  const std::optional<Moment> first = to_moment(type, static_cast<std::int64_t>(values.min));
  const std::optional<Moment> last = to_moment(type, static_cast<std::int64_t>(values.max));
  return first && last && cycle_of(part, *first) == cycle_of(part, *last);
}

template <DatePart kPart>
std::optional<Trend> part_trend(const CallSite& site, std::size_t /*argument*/) {
  if (!is_moment(site.arguments[0].type) && site.arguments[0].type != kTime) return std::nullopt;
  return Trend{.holds_within = [](const CallSite& call, const IntegerRange& values) {
    return lies_in_one_cycle(kPart, call.arguments[0].type, values);
  }};
}

template <std::size_t kIndex>
void register_part(FunctionRegistry& registry) {
  constexpr auto kPart = static_cast<DatePart>(kIndex);
  std::vector<ScalarFunction> overloads;
  add_for_types(overloads, std::span(kTypesWithParts).first(kPart >= DatePart::kHour ? 4 : 3),
                {.parameters = {kAnyType},
                 .result = kPart == DatePart::kEpoch ? kDouble : kBigInt,
                 .kernel = extract_part<kPart>,
                 .analyze = [](CallSite& site) { analyze_part(kPart, site); },
                 .core = "date_part"});
  TIERCEL_CHECK(all_parts()[kIndex].part == kPart);
  FunctionInfo info = all_parts()[kIndex].function;
  info.trend = part_trend<kPart>;
  registry.add_scalar(std::move(info), std::move(overloads));
  if constexpr (kPart != DatePart::kEpoch) register_part<kIndex + 1>(registry);
}

Vector extract_named_part(const Call& call) {
  const Type type = call.site.arguments[1].type;
  if (type == kInterval) {
    return map_named_parts<Interval>(call, [](DatePart part, Interval x) -> core::Checked<double> {
      if (part == DatePart::kEpoch) return {core::interval_seconds(x)};
      const core::Checked<std::int64_t> result = core::interval_part(part, x);
      return {static_cast<double>(result.value), result.status};
    });
  }
  return map_named_parts<std::int64_t>(call, [type](DatePart part, std::int64_t value) -> std::optional<double> {
    if (type == kTime) require_part_of_time(part);
    const std::optional<Moment> moment = to_moment(type, value);
    if (!moment) return std::nullopt;
    return part == DatePart::kEpoch ? moment->seconds() : static_cast<double>(moment->part(part));
  });
}

void forward_constant_part(Binding& binding) {
  const Value* name = binding.arguments[0].constant;
  if (name == nullptr || name->is_null()) return;
  constexpr std::string_view kOtherFields[] = {"julian",         "jd", "nanosecond", "timezone", "timezone_hour",
                                               "timezone_minute"};
  const auto* other = std::ranges::find(kOtherFields, ascii_lower(name->as_string()));
  binding.forward_to = other != std::end(kOtherFields) ? *other : find_part(name->as_string()).function.name;
}

std::vector<ScalarFunction> date_part_overloads() {
  std::vector<ScalarFunction> overloads;
  add_for_types(overloads, kTypesWithParts,
                {.parameters = {kVarchar, kAnyType},
                 .result = kDouble,
                 .kernel = extract_named_part,
                 .bind = forward_constant_part,
                 .analyze = [](CallSite& site) { site.facts.nullable = true; },
                 .folded_argument = 0,
                 .can_fail = true});
  return overloads;
}

// Truncation keeps the order of timestamps.
void analyze_truncation(CallSite& site) {
  const Value* name = site.arguments[0].constant;
  const PartInfo* info = name != nullptr ? look_up_part(name->as_string()) : nullptr;
  const IntegerRange range = site.range_of(1);
  if (info == nullptr || !core::is_finite_timestamp(range.min)) return;
  const auto first = core::truncate_timestamp(info->part, static_cast<std::int64_t>(range.min));
  const auto last = core::truncate_timestamp(info->part, static_cast<std::int64_t>(range.max));
  if (first.ok() && last.ok()) site.expect_range(IntegerRange{first.value, last.value});
}

// Rows often come in the order of time, and those of one day then need the calendar only once.
Vector truncate_timestamps(const Call& call) {
  const bool reuses = call.site.use_fast_paths && call.arguments[0].is_constant();
  std::optional<std::int32_t> last_day;
  core::Checked<std::int64_t> last_result;
  return map_named_parts<std::int64_t>(call, [&](DatePart part, std::int64_t micros) {
    if (!reuses || part >= DatePart::kHour) return core::truncate_timestamp(part, micros);
    const std::int32_t day = core::timestamp_to_date(micros);
    if (std::exchange(last_day, day) != day) last_result = core::truncate_timestamp(part, micros);
    return last_result;
  });
}

std::vector<ScalarFunction> date_trunc_overloads() {
  return {{.parameters = {kVarchar, kTimestamp},
           .result = kTimestamp,
           .kernel = truncate_timestamps,
           .analyze = analyze_truncation,
           .core = "truncate_timestamp",
           .can_fail = true},
          {.parameters = {kVarchar, kInterval},
           .result = kInterval,
           .kernel = [](const Call& call) { return map_named_parts<Interval>(call, core::truncate_interval); },
           .core = "truncate_interval",
           .can_fail = true}};
}

}  // namespace

DatePart find_date_part(std::string_view name) { return find_part(name).part; }

void require_part_of_time(DatePart part) {
  if (part >= DatePart::kHour) return;
  throw Error(ErrorCode::kInvalidArgument, "a TIME has no {}",
              all_parts()[static_cast<std::size_t>(part)].function.name);
}

void register_date_functions(FunctionRegistry& registry) {
  registry.add_scalar(
      {.name = "date_part",
       .aliases = {"datepart", "extract"},
       .parameters = "part, x",
       .doc = "The named field of a date, time, timestamp or interval, as the function of that name gives it.",
       .example = {"extract(year FROM DATE '2024-08-15')", "2024"}},
      date_part_overloads());
  register_part<0>(registry);
  registry.add_scalar({.name = "date_trunc",
                       .aliases = {"datetrunc"},
                       .parameters = "part, x",
                       .doc = "A timestamp or interval without what is finer than the named part.",
                       .example = {"date_trunc('month', DATE '2024-08-15')", "2024-08-01 00:00:00"},
                       .trend = truncation_trend},
                      date_trunc_overloads());
}

}  // namespace tiercel
