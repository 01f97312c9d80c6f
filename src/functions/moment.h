// What the families of date and time functions share: one view of a DATE, TIME or TIMESTAMP, and parts by name.
#pragma once

#include <optional>

#include "functions/row_adapter.h"
#include "types/core/date_part.h"

namespace tiercel {

// A finite date or timestamp, or a time on 1970-01-01.
struct Moment {
  std::int64_t days;
  std::int64_t time;

  std::int64_t part(core::DatePart part) const { return core::date_part(part, days, time); }
  Int128 micros() const { return Int128{days} * core::kMicrosPerDay + time; }
  double seconds() const { return core::to_float<double>(micros()) / 1e6; }
};

// Nothing for an infinite value.
inline std::optional<Moment> to_moment(const Type& type, std::int64_t value) {
  if (type == TypeId::kTime) return Moment{0, value};
  if (type == TypeId::kDate) return core::is_finite_date(value) ? std::optional(Moment{value, 0}) : std::nullopt;
  if (!core::is_finite_timestamp(value)) return std::nullopt;
  return Moment{core::floor_divide(value, core::kMicrosPerDay), core::time_of_day(value)};
}

// For a function that is NULL where an argument is infinite.
inline void analyze_null_if_infinite(CallSite& site) {
  for (const Analysis& argument : site.arguments) {
    if (argument.type != TypeId::kDate && !argument.type.is_timestamp()) continue;
    const IntegerRange whole = argument.type.range();
    if (argument.facts.range.min <= whole.min || argument.facts.range.max >= whole.max) site.facts.nullable = true;
  }
}

// Calls compute(moment) for each row of the first argument.
template <typename Compute>
Vector map_moments(const Call& call, Compute compute) {
  return map_rows<std::int64_t>(call, [type = call.site.arguments[0].type, compute](std::int64_t value) {
    const std::optional<Moment> moment = to_moment(type, value);
    return moment ? std::optional(compute(*moment)) : std::nullopt;
  });
}

// Both throw kInvalidArgument.
core::DatePart find_date_part(std::string_view name);
void require_part_of_time(core::DatePart part);

// Calls compute(part, values...) for each row, and looks a constant name up only once.
template <typename... T, typename Compute>
Vector map_named_parts(const Call& call, Compute compute) {
  std::optional<core::DatePart> part;
  return map_rows<std::string_view, T...>(call, [&](std::string_view name, T... values) {
    if (!part || !call.arguments[0].is_constant()) part = find_date_part(name);
    return compute(*part, values...);
  });
}

inline constexpr std::string_view kMonthNames[] = {"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};
inline constexpr std::string_view kDayNames[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                 "Thursday", "Friday", "Saturday"};

}  // namespace tiercel
