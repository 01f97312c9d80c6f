#include "formats/csv/csv_fields.h"

#include <cmath>

#include "formats/source_support.h"
#include "types/core/date_arithmetic.h"
#include "types/text.h"

namespace tiercel::csv {
namespace {

template <typename T, typename Parse>
std::optional<T> parse_with(Parse parse) {
  T value{};
  return parse(value) ? std::optional(value) : std::nullopt;
}

// What a cast makes of it, as of 0x1F or 1_000, unless the file gives the point another meaning.
std::string_view text_for_cast(const WrittenNumber& number, std::string_view text, const Reading& reading) {
  if (number.is_valid()) return number.plain_text();
  return reading.numbers.decimal_mark == '.' ? text : "";
}

// A cast would round 2.25.
bool is_whole(std::string_view text) {
  double value = 0;
  if (text.find_first_of("eE") != text.npos) return !parse_double(text, value) || value == std::trunc(value);
  const std::size_t point = text.find('.');
  return point == text.npos || text.find_first_not_of('0', point + 1) == text.npos;
}

std::optional<std::int64_t> micros_as(std::int64_t micros, const Type& type) {
  const bool is_finite = core::is_finite_timestamp(micros);
  if (type == TypeId::kDate) {
    return is_finite ? core::floor_divide(micros, core::kMicrosPerDay) : (micros < 0 ? -1 : 1) * core::kInfiniteDate;
  }
  if (type == TypeId::kTimestampNs && is_finite && __builtin_mul_overflow(micros, 1000, &micros)) return std::nullopt;
  const std::int64_t unit = type == TypeId::kTimestampS    ? core::kMicrosPerSecond
                            : type == TypeId::kTimestampMs ? 1000
                                                           : 1;
  return is_finite ? core::floor_divide(micros + unit / 2, unit) * unit : micros;
}

std::optional<std::int64_t> parse_by_format(std::string_view text, const Reading& reading) {
  const std::optional<std::int64_t> ticks = reading.format->format.parse(text);
  const Type parsed = reading.format->format.parsed_type();
  if (!ticks || parsed == reading.type) return ticks;
  const bool counts_nanos = parsed == TypeId::kTimestampNs && core::is_finite_timestamp(*ticks);
  return micros_as(counts_nanos ? core::floor_divide(*ticks, 1000) : *ticks, reading.type);
}

// A cast would drop a time to make a date.
std::optional<std::int64_t> cast_to_moment(std::string_view text, const Type& type) {
  if (starts_with_short_year(text)) return std::nullopt;
  if (type != TypeId::kDate)
    return parse_with<std::int64_t>([&](auto& x) { return parse_timestamp_as(type.id(), text, x); });
  if (text.find(':') != text.npos) return std::nullopt;
  return parse_with<std::int32_t>([&](auto& x) { return parse_date(text, x); });
}

std::optional<std::int64_t> parse_declared_moment(std::string_view text, const Reading& reading) {
  if (const std::optional<std::int64_t> cast = cast_to_moment(text, reading.type)) return cast;
  std::optional<WrittenMoment> moment = read_moment(text);
  const std::optional<std::int32_t> day = moment ? moment->days(reading.day_order) : std::nullopt;
  if (!day) return std::nullopt;
  if (moment->clock && reading.type != TypeId::kTimestampTz) moment->clock->offset_seconds.reset();  // As a cast does.
  if (moment->clock && moment->clock->nanos == 0 && reading.type == TypeId::kDate) return *day;
  const std::optional<std::int64_t> ticks = moment->on_day(*day, reading.type.id());
  const bool is_coarse = reading.type == TypeId::kTimestampS || reading.type == TypeId::kTimestampMs;
  return ticks && is_coarse ? micros_as(*ticks, reading.type) : ticks;
}

}  // namespace

std::optional<bool> parse_boolean_field(std::string_view text, const Reading& reading) {
  if (!reading.is_declared) return read_truth(text, reading.takes_yes_no);
  return parse_with<bool>([&](bool& x) { return parse_boolean(text, x); });
}

std::optional<Int128> parse_exact_field(std::string_view text, const Reading& reading) {
  const WrittenNumber number(text, reading.numbers);
  const Type& type = reading.type;
  text = text_for_cast(number, text, reading);
  std::optional<Int128> value;
  if (!reading.is_declared) {
    value = number.as_integer();
  } else if (type.id() == TypeId::kDecimal) {
    value = parse_with<Int128>([&](Int128& x) { return parse_decimal(text, type.precision(), type.scale(), x); });
  } else if (is_whole(text)) {
    value = parse_with<Int128>([&](Int128& x) { return parse_integer(text, x); });
  }
  return value && type.range().contains(*value) ? value : std::nullopt;
}

std::optional<double> parse_floating_field(std::string_view text, const Reading& reading) {
  const WrittenNumber number(text, reading.numbers);
  if (!reading.is_declared && (!number.as_double() || (number.may_be_code() && !reading.takes_codes)))
    return std::nullopt;
  text = text_for_cast(number, text, reading);
  if (reading.type == TypeId::kFloat) return parse_with<float>([&](float& x) { return parse_float(text, x); });
  return parse_with<double>([&](double& x) { return parse_double(text, x); });
}

std::optional<std::int64_t> parse_moment_field(std::string_view text, const Reading& reading) {
  if (reading.format) return parse_by_format(text, reading);
  if (reading.is_declared) return parse_declared_moment(text, reading);
  const std::optional<WrittenMoment> moment = read_moment(text);
  const std::optional<std::int32_t> day = moment ? moment->days(reading.day_order) : std::nullopt;
  return day ? moment->on_day(*day, reading.type.id()) : std::nullopt;
}

std::optional<std::int64_t> parse_time_field(std::string_view text, const Reading& reading) {
  const std::optional<std::int64_t> micros = read_time_of_day(text);
  if (micros || !reading.is_declared) return micros;
  return parse_with<std::int64_t>([&](auto& x) { return parse_time(text, x); });
}

bool reads_two_ways(std::string_view text, const Reading& reading) {
  if (reading.type.is_numeric()) return text.find_first_of(".,") != text.npos;
  const std::optional<WrittenMoment> moment = read_moment(text);
  return moment && moment->has_open_order;
}

}  // namespace tiercel::csv
