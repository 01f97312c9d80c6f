#include "functions/trends.h"

#include <algorithm>

#include "functions/moment.h"

namespace tiercel {
namespace {

using enum TypeId;

std::optional<Trend> rises_if(bool condition) { return condition ? std::optional(Trend{}) : std::nullopt; }

// Null unless the argument is a constant other than NULL.
const Value* constant_at(const CallSite& site, std::size_t argument) {
  const Value* constant = site.arguments[argument].constant;
  return constant != nullptr && !constant->is_null() ? constant : nullptr;
}

bool varies_alone(const CallSite& site, std::size_t argument) {
  for (std::size_t other = 0; other < site.arguments.size(); ++other) {
    if (other != argument && constant_at(site, other) == nullptr) return false;
  }
  return true;
}

bool is_quantity(const Type& type) { return type.is_numeric() || is_moment(type); }

bool is_step(const Analysis& argument) {
  return argument.type == kInterval && argument.constant != nullptr && !argument.constant->is_null();
}

bool is_month_step(const Analysis& argument) {
  return is_step(argument) && argument.constant->as_interval().months != 0;
}
bool is_even_step(const Analysis& argument) { return is_step(argument) && !is_month_step(argument); }

bool counts_microseconds(const Type& type) { return type == kTimestamp || type == kTimestampTz; }

std::optional<Trend> scaling_trend(const CallSite& site, std::size_t argument) {
  if (!site.type.is_numeric() || !varies_alone(site, argument)) return std::nullopt;
  const Value& factor = *constant_at(site, 1 - argument);
  const double number = factor.type().is_floating() ? factor.as_floating() : static_cast<double>(factor.as_integral());
  return number < 0 ? Trend{.falls = true} : rises_if(number > 0);
}

// Their text has the same width, and no sign.
template <std::size_t kArgument>
bool has_four_digit_years(const CallSite& site, const IntegerRange& values) {
  const Type& type = site.arguments[kArgument].type;
  const auto has_four_digits = [&](Int128 value) {
    const std::optional<Moment> moment = to_moment(type, static_cast<std::int64_t>(value));
    return moment && IntegerRange{1000, 9999}.contains(moment->part(core::DatePart::kYear));
  };
  return type == kTimestampNs || (has_four_digits(values.min) && has_four_digits(values.max));
}

// Larger ones are rounded more than once.
bool converts_in_one_step(const CallSite& site, const IntegerRange& values) {
  const Int128 limit = site.type == kFloat ? core::kExactIntegers<float> : core::kExactIntegers<double>;
  return IntegerRange{-limit, limit}.contains(values);
}

std::optional<Trend> cast_trend(const Type& from, const Type& to) {
  if (is_moment(from)) return to == kVarchar ? Trend{.holds_within = has_four_digit_years<0>} : rises_if(is_moment(to));
  if (!from.is_numeric() || !to.is_numeric()) return std::nullopt;
  return Trend{.holds_within = from.is_integral() && to.is_floating() ? converts_in_one_step : nullptr};
}

bool is_ordered_format(std::string_view format) {
  std::string_view expected = "YmdHMSf";
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (expected.empty() || format.substr(at + 1, 1) != expected.substr(0, 1)) return false;
    expected.remove_prefix(1);
  }
  return true;
}

}  // namespace

bool is_moment(const Type& type) { return type == kDate || type.is_timestamp(); }

std::optional<Trend> trend_of(const CallSite& site, std::size_t argument) {
  const FunctionInfo* info = site.function->info;
  if (info == nullptr) return cast_trend(site.arguments[0].type, site.type);
  return info->trend != nullptr ? info->trend(site, argument) : std::nullopt;
}

std::optional<IntegerRange> widen_for_trend(const CallSite& site, std::size_t argument, const IntegerRange& values) {
  if (!counts_microseconds(site.arguments[argument].type) || site.arguments.size() != 2 ||
      !is_month_step(site.arguments[1 - argument])) {
    return std::nullopt;
  }
  const auto start_of_day = [](Int128 micros) {
    return Int128{core::floor_divide(static_cast<std::int64_t>(micros), core::kMicrosPerDay)} * core::kMicrosPerDay;
  };
  return IntegerRange{start_of_day(values.min), start_of_day(values.max) + core::kMicrosPerDay - 1};
}

std::optional<Trend> sum_trend(const CallSite& site, std::size_t argument) {
  const Type& type = site.arguments[argument].type;
  const bool takes_months = type == kDate || counts_microseconds(type);
  const auto is_term = [&](const Analysis& term) {
    return is_quantity(term.type) || (takes_months ? is_step(term) : is_even_step(term));
  };
  return rises_if(is_quantity(site.type) && std::ranges::all_of(site.arguments, is_term));
}

std::optional<Trend> difference_trend(const CallSite& site, std::size_t argument) {
  const bool negates_unsigned = site.arguments.size() == 1 && site.type.is_integral() && site.type.range().min == 0;
  if (negates_unsigned || !sum_trend(site, argument)) return std::nullopt;
  return Trend{.falls = argument + 1 == site.arguments.size()};
}

std::optional<Trend> product_trend(const CallSite& site, std::size_t argument) { return scaling_trend(site, argument); }

std::optional<Trend> quotient_trend(const CallSite& site, std::size_t argument) {
  return argument == 0 ? scaling_trend(site, argument) : std::nullopt;
}

// Rounding a float to places gives up where it would overflow.
std::optional<Trend> rounding_trend(const CallSite& site, std::size_t argument) {
  return rises_if(argument == 0 && varies_alone(site, 0) && (site.arguments.size() == 1 || site.type.is_integral()));
}

std::optional<Trend> conversion_trend(const CallSite& site, std::size_t argument) {
  return rises_if(site.arguments.size() == 1 && is_quantity(site.arguments[argument].type));
}

std::optional<Trend> truncation_trend(const CallSite& site, std::size_t argument) {
  const bool has_uneven_offset =
      site.arguments.size() == 3 && site.arguments[2].type == kInterval && !is_even_step(site.arguments[2]);
  return rises_if(argument == 1 && is_moment(site.arguments[1].type) && varies_alone(site, 1) && !has_uneven_offset);
}

std::optional<Trend> distance_trend(const CallSite& site, std::size_t argument) {
  if (constant_at(site, 0) == nullptr || !is_moment(site.arguments[argument].type)) return std::nullopt;
  return Trend{.falls = argument == 1};
}

std::optional<Trend> prefix_trend(const CallSite& site, std::size_t argument) {
  if (argument != 0 || site.arguments[0].type != kVarchar || !varies_alone(site, 0)) return std::nullopt;
  const auto number_at = [&](std::size_t index) { return constant_at(site, index)->as_integral(); };
  if (site.arguments.size() == 2) return rises_if(site.function->info->name == "left" && number_at(1) >= 0);
  return rises_if(site.arguments.size() == 3 && IntegerRange{0, 1}.contains(number_at(1)) && number_at(2) >= 0);
}

std::optional<Trend> time_format_trend(const CallSite& site, std::size_t argument) {
  if (site.arguments.size() != 2 || !is_moment(site.arguments[argument].type) || !varies_alone(site, argument) ||
      !is_ordered_format(constant_at(site, 1 - argument)->as_string())) {
    return std::nullopt;
  }
  return Trend{.holds_within = argument == 0 ? has_four_digit_years<0> : has_four_digit_years<1>};
}

}  // namespace tiercel
