// How far apart two moments are, and which bucket of time holds one.
#include "common/error.h"
#include "functions/families.h"
#include "functions/moment.h"
#include "functions/trends.h"

namespace tiercel {
namespace {

using enum TypeId;
using core::DatePart;
using std::int64_t;

constexpr TypeId kMomentTypes[] = {kDate, kTimestamp, kTime};

int64_t month_number(int64_t days) {
  const core::CivilDate date = core::to_civil(days);
  return int64_t{date.year} * 12 + date.month - 1;
}

// Rounds down. Most values fit 64 bits, whose division is far quicker.
Int128 floor_quotient(Int128 value, int64_t divisor) {
  if (value == static_cast<int64_t>(value)) return core::floor_divide(static_cast<int64_t>(value), divisor);
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

bool is_week(DatePart part) { return part == DatePart::kWeek || part == DatePart::kYearWeek; }

Int128 boundaries_between(DatePart part, Moment start, Moment end) {
  if (part >= DatePart::kHour) {
    return floor_quotient(end.micros(), core::micros_in(part)) - floor_quotient(start.micros(), core::micros_in(part));
  }
  if (part == DatePart::kYear || part == DatePart::kIsoYear) return end.part(part) - start.part(part);
  if (part > DatePart::kMonth) return (end.days - start.days) / (is_week(part) ? 7 : 1);
  const int64_t months = core::months_in(part);
  if (part < DatePart::kYear)
    return end.part(DatePart::kYear) * 12 / months - start.part(DatePart::kYear) * 12 / months;
  return core::floor_divide(month_number(end.days), months) - core::floor_divide(month_number(start.days), months);
}

// From the 31st, a month is complete on the last day of a shorter one.
int64_t whole_months_between(Moment start, Moment end) {
  if (end.micros() < start.micros()) return -whole_months_between(end, start);
  const int64_t months = month_number(end.days) - month_number(start.days);
  return Moment{core::add_months(start.days, months), start.time}.micros() > end.micros() ? months - 1 : months;
}

Int128 whole_parts_between(DatePart part, Moment start, Moment end) {
  if (part == DatePart::kIsoYear) part = DatePart::kYear;
  if (part <= DatePart::kMonth) return whole_months_between(start, end) / core::months_in(part);
  const int64_t unit = part >= DatePart::kHour ? core::micros_in(part) : core::kMicrosPerDay * (is_week(part) ? 7 : 1);
  return (end.micros() - start.micros()) / unit;
}

template <Int128 (*kCount)(DatePart, Moment, Moment)>
Vector count_parts(const Call& call) {
  const Type type = call.site.arguments[1].type;
  return map_named_parts<int64_t, int64_t>(call, [type](DatePart part, int64_t a, int64_t b) -> std::optional<int64_t> {
    if (type == kTime) require_part_of_time(part);
    if (part == DatePart::kEra) throw Error(ErrorCode::kInvalidArgument, "eras cannot be counted");
    const std::optional<Moment> start = to_moment(type, a);
    const std::optional<Moment> end = to_moment(type, b);
    if (!start || !end) return std::nullopt;
    const Int128 count = kCount(part, *start, *end);
    if (count != static_cast<int64_t>(count))
      throw Error(ErrorCode::kOutOfRange, "the difference is out of range for BIGINT");
    return static_cast<int64_t>(count);
  });
}

std::vector<ScalarFunction> counting_overloads(Kernel kernel) {
  std::vector<ScalarFunction> overloads;
  add_for_types(overloads, kMomentTypes,
                {.parameters = {kVarchar, kAnyType, kAnyType},
                 .result = kBigInt,
                 .kernel = kernel,
                 .analyze = analyze_null_if_infinite,
                 .can_fail = true});
  return overloads;
}

// Field by field. Days are borrowed from the earlier moment's month.
Interval age(Moment later, Moment earlier) {
  if (later.micros() < earlier.micros()) {
    const Interval forward = age(earlier, later);
    return {-forward.months, -forward.days, -forward.micros};
  }
  const core::CivilDate from = core::to_civil(earlier.days);
  Interval result = {static_cast<std::int32_t>(month_number(later.days) - month_number(earlier.days)),
                     core::to_civil(later.days).day - from.day, later.time - earlier.time};
  if (result.micros < 0) result = {result.months, result.days - 1, result.micros + core::kMicrosPerDay};
  if (result.days < 0)
    result = {result.months - 1, result.days + core::days_in_month(from.year, from.month), result.micros};
  return result;
}

// 2000-01-03, so that weeks begin on Mondays and runs of months in January.
constexpr Moment kDefaultOrigin = {10'959, 0};

Int128 bucket_start(Interval width, Moment moment, Moment origin) {
  if (width.months != 0 && (width.days != 0 || width.micros != 0)) {
    throw Error(ErrorCode::kUnsupported, "a bucket that has months and also days or time is not supported");
  }
  const Int128 length = width.months != 0 ? width.months : core::interval_length(width);
  if (length <= 0 || length != static_cast<int64_t>(length)) {
    throw Error(ErrorCode::kInvalidArgument, "the width of a bucket must be greater than 0, and under 292,000 years");
  }
  const auto align = [length](Int128 position, Int128 first) {
    return first + floor_quotient(position - first, static_cast<int64_t>(length)) * length;
  };
  if (width.months == 0) return align(moment.micros(), origin.micros());
  const auto month = static_cast<int64_t>(align(month_number(moment.days), month_number(origin.days)));
  return Moment{core::add_months(0, month - month_number(0)), 0}.micros();
}

core::Checked<int64_t> as_type(const Type& type, Int128 micros) {
  if (type == kTime) return {core::time_of_day(static_cast<int64_t>(micros % core::kMicrosPerDay))};
  if (type != kDate) return core::finite_timestamp(micros);
  const core::Checked<std::int32_t> date = core::finite_date(floor_quotient(micros, core::kMicrosPerDay));
  return {date.value, date.status};
}

core::Checked<int64_t> bucket(const Type& type, Interval width, int64_t value, Moment origin) {
  const std::optional<Moment> moment = to_moment(type, value);
  if (!moment) return {value};
  const Int128 start = bucket_start(width, *moment, origin);
  // As in DuckDB, only buckets of months reach the dates that no timestamp has.
  return width.months != 0 || core::finite_timestamp(start).ok() ? as_type(type, start) : core::failure<int64_t>();
}

Vector buckets(const Call& call) {
  return map_rows<Interval, int64_t>(call, [type = call.site.arguments[1].type](Interval width, int64_t value) {
    return bucket(type, width, value, kDefaultOrigin);
  });
}

Vector buckets_from_origin(const Call& call) {
  const Type type = call.site.arguments[1].type;
  return map_rows<Interval, int64_t, int64_t>(
      call, [&](Interval width, int64_t value, int64_t first) -> std::optional<int64_t> {
        const std::optional<Moment> origin = to_moment(type, first);
        if (!origin) return std::nullopt;
        const core::Checked<int64_t> start = bucket(type, width, value, *origin);
        if (!start.ok())
          throw Error(ErrorCode::kOutOfRange, "the start of the bucket is out of range for {}", type.name());
        return start.value;
      });
}

Vector buckets_with_offset(const Call& call) {
  const Type type = call.site.arguments[1].type;
  return map_rows<Interval, int64_t, Interval>(call, [type](Interval width, int64_t value, Interval offset) {
    const std::optional<Moment> moment = to_moment(type, value);
    if (!moment) return core::Checked<int64_t>{value};
    core::Checked<int64_t> micros = core::finite_timestamp(moment->micros());
    if (micros.ok()) micros = core::add_interval(micros.value, offset, -1);
    if (micros.ok()) micros = bucket(kTimestamp, width, micros.value, kDefaultOrigin);
    if (micros.ok()) micros = core::add_interval(micros.value, offset, 1);
    return micros.ok() ? as_type(type, micros.value) : micros;
  });
}

std::vector<ScalarFunction> bucket_overloads() {
  std::vector<ScalarFunction> overloads;
  add_for_types(overloads, kMomentTypes, {.parameters = {kInterval, kAnyType}, .kernel = buckets, .can_fail = true});
  add_for_types(overloads, kMomentTypes,
                {.parameters = {kInterval, kAnyType, kInterval}, .kernel = buckets_with_offset, .can_fail = true});
  add_for_types(overloads, kMomentTypes,
                {.parameters = {kInterval, kAnyType, kAnyType},
                 .kernel = buckets_from_origin,
                 .analyze = analyze_null_if_infinite,
                 .can_fail = true});
  return overloads;
}

}  // namespace

void register_date_distance_functions(FunctionRegistry& registry) {
  registry.add_scalar({.name = "date_diff",
                       .aliases = {"datediff"},
                       .parameters = "part, start, end",
                       .doc = "How many boundaries of the part lie between two dates, times or timestamps.",
                       .example = {"date_diff('month', DATE '2024-01-31', DATE '2024-02-01')", "1"},
                       .trend = distance_trend},
                      counting_overloads(count_parts<boundaries_between>));
  registry.add_scalar({.name = "date_sub",
                       .aliases = {"datesub"},
                       .parameters = "part, start, end",
                       .doc = "How many whole parts lie between them.",
                       .example = {"date_sub('month', DATE '2024-01-31', DATE '2024-02-01')", "0"}},
                      counting_overloads(count_parts<whole_parts_between>));
  registry.add_scalar({.name = "age",
                       .parameters = "[later, ]earlier",
                       .doc = "The difference in years, months, days and time. With one timestamp, later is today.",
                       .example = {"age(DATE '2024-03-01', DATE '2001-01-31')", "23 years 1 month 1 day"}},
                      {{.parameters = {kTimestamp, kTimestamp},
                        .result = kInterval,
                        .kernel = per_row([](int64_t a, int64_t b) {
                          const std::optional<Moment> later = to_moment(kTimestamp, a);
                          const std::optional<Moment> earlier = to_moment(kTimestamp, b);
                          return later && earlier ? std::optional(age(*later, *earlier)) : std::nullopt;
                        }),
                        .analyze = analyze_null_if_infinite}});
  registry.add_scalar(
      {.name = "time_bucket",
       .parameters = "width, x[, offset or origin]",
       .doc = "The start of the bucket that holds x. Buckets line up with Monday 2000-01-03, or with January.",
       .example = {"time_bucket(INTERVAL '15 minutes', TIMESTAMP '2024-08-15 13:50')", "2024-08-15 13:45:00"},
       .trend = truncation_trend},
      bucket_overloads());
}

}  // namespace tiercel
