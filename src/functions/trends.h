// Rules that say when a function is monotone, for FunctionInfo::trend. A scan uses them to work out the bounds of an
// expression from those of its columns, so a rule that claims too much loses rows.
#pragma once

#include "functions/registry.h"

namespace tiercel {

// A date, or a timestamp of any kind.
bool is_moment(const Type& type);

// The rule of a call or a cast, applied to one of its arguments.
std::optional<Trend> trend_of(const CallSite& site, std::size_t argument);

// A month from late on 30 January is after a month from early on the 31st. So where a call moves a timestamp by months,
// its trend holds only from the start of one day to the end of another, and other ranges must first be widened to that.
std::optional<IntegerRange> widen_for_trend(const CallSite& site, std::size_t argument, const IntegerRange& values);

// Of numbers, and of moments that move by a constant interval.
std::optional<Trend> sum_trend(const CallSite& site, std::size_t argument);
std::optional<Trend> difference_trend(const CallSite& site, std::size_t argument);
// Of a number and a constant.
std::optional<Trend> product_trend(const CallSite& site, std::size_t argument);
std::optional<Trend> quotient_trend(const CallSite& site, std::size_t argument);
// f(number[, constant places])
std::optional<Trend> rounding_trend(const CallSite& site, std::size_t argument);
// f(number or moment), which gives the same quantity in another unit.
std::optional<Trend> conversion_trend(const CallSite& site, std::size_t argument);
// f(constant unit, moment[, constant origin or offset])
std::optional<Trend> truncation_trend(const CallSite& site, std::size_t argument);
// f(constant unit, start, end)
std::optional<Trend> distance_trend(const CallSite& site, std::size_t argument);
// f(text[, start], count), where the constants take leading characters.
std::optional<Trend> prefix_trend(const CallSite& site, std::size_t argument);
// f(moment, format) in either order, where the format goes from the year to ever finer fields.
std::optional<Trend> time_format_trend(const CallSite& site, std::size_t argument);

}  // namespace tiercel
