// Intervals from counts of one unit. INTERVAL (n) DAY is to_days(n).
#include "functions/families.h"
#include "functions/row_adapter.h"
#include "types/core/date_part.h"

namespace tiercel {
namespace {

template <core::Int32 kMonths, core::Int32 kDays, core::Int64 kMicros>
std::vector<ScalarFunction> whole_units() {
  return {
      {.parameters = {TypeId::kBigInt},
       .result = TypeId::kInterval,
       .kernel = per_row([](std::int64_t count) { return core::multiply_interval({kMonths, kDays, kMicros}, count); }),
       .core = "multiply_interval",
       .can_fail = true}};
}

template <core::Int64 kMicros>
std::vector<ScalarFunction> fractional_units() {
  return {{.parameters = {TypeId::kDouble},
           .result = TypeId::kInterval,
           .kernel = per_row([](double count) { return core::fractional_interval(0, 0, count * kMicros); }),
           .core = "fractional_interval",
           .can_fail = true}};
}

}  // namespace

void register_interval_functions(FunctionRegistry& registry) {
  const auto add = [&](std::string_view name, FunctionExample example, std::vector<ScalarFunction> overloads) {
    registry.add_scalar(
        {.name = name, .parameters = "count", .doc = "An interval of so many units.", .example = example},
        std::move(overloads));
  };
  add("to_millennia", {"to_millennia(2)", "2000 years"}, whole_units<12'000, 0, 0>());
  add("to_centuries", {"to_centuries(2)", "200 years"}, whole_units<1200, 0, 0>());
  add("to_decades", {"to_decades(2)", "20 years"}, whole_units<120, 0, 0>());
  add("to_years", {"to_years(2)", "2 years"}, whole_units<12, 0, 0>());
  add("to_quarters", {"to_quarters(2)", "6 months"}, whole_units<3, 0, 0>());
  add("to_months", {"to_months(14)", "1 year 2 months"}, whole_units<1, 0, 0>());
  add("to_weeks", {"to_weeks(2)", "14 days"}, whole_units<0, 7, 0>());
  add("to_days", {"to_days(2)", "2 days"}, whole_units<0, 1, 0>());
  add("to_hours", {"to_hours(36)", "36:00:00"}, whole_units<0, 0, core::kMicrosPerHour>());
  add("to_minutes", {"to_minutes(90)", "01:30:00"}, whole_units<0, 0, core::kMicrosPerMinute>());
  add("to_seconds", {"to_seconds(1.5)", "00:00:01.5"}, fractional_units<core::kMicrosPerSecond>());
  add("to_milliseconds", {"to_milliseconds(250)", "00:00:00.25"}, fractional_units<1000>());
  add("to_microseconds", {"to_microseconds(7)", "00:00:00.000007"}, whole_units<0, 0, 1>());
  registry.add_scalar({.name = "normalized_interval",
                       .parameters = "interval",
                       .doc = "The same length with under 30 days and under 24 hours.",
                       .example = {"normalized_interval(INTERVAL '100 days 50 hours')", "3 months 12 days 02:00:00"}},
                      {{.parameters = {TypeId::kInterval},
                        .result = TypeId::kInterval,
                        .kernel = per_row([](Interval x) {
                          const core::Int64 days = x.days + core::floor_divide(x.micros, core::kMicrosPerDay);
                          const core::Int64 months = core::floor_divide(days, 30);
                          return core::make_interval(x.months + months, days - months * 30,
                                                     core::time_of_day(x.micros));
                        }),
                        .can_fail = true}});
}

}  // namespace tiercel
