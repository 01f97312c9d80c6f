#include "formats/csv/csv_values.h"

#include <algorithm>
#include <cmath>

#include "common/ascii.h"
#include "types/core/calendar.h"
#include "types/text.h"

namespace tiercel::csv {
namespace {

// From here on a DOUBLE no longer tells all integers apart.
constexpr std::int64_t kMaxExactInteger = std::int64_t{1} << 53;
constexpr std::size_t kMaxExactDigits = 15;
constexpr std::size_t kDateBytes = 10;

constexpr unsigned bit_of(TypeId type) { return 1U << static_cast<unsigned>(type); }

bool take_minus(std::string_view& text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  return negative;
}

// Appends the leading digits of `text` to `value`, which wraps past 19 of them, and returns how many there were.
std::size_t take_digits(std::string_view& text, std::uint64_t& value) {
  std::size_t count = 0;
  for (; count < text.size() && static_cast<unsigned>(text[count] - '0') < 10; ++count) {
    value = value * 10 + static_cast<unsigned>(text[count] - '0');
  }
  text.remove_prefix(count);
  return count;
}

// The number that two digits spell, or a large one if they are not digits.
std::int32_t two_digits(const char* text) {
  const auto tens = static_cast<unsigned>(text[0] - '0');
  const auto ones = static_cast<unsigned>(text[1] - '0');
  return tens < 10 && ones < 10 ? static_cast<std::int32_t>(tens * 10 + ones) : 1'000'000;
}

bool has_leading_zero(std::string_view digits, std::size_t count) { return count > 1 && digits.front() == '0'; }

bool is_exponent(std::string_view text) {
  if (text.empty() || ascii_lower(text.front()) != 'e') return false;
  text.remove_prefix(text.size() > 1 && (text[1] == '+' || text[1] == '-') ? 2 : 1);
  std::uint64_t ignored = 0;
  return take_digits(text, ignored) != 0 && text.empty();
}

// HH:MM, HH:MM:SS or HH:MM:SS.ffffff.
bool parse_time_of_day(std::string_view text, std::int64_t& micros) {
  const bool has_seconds = text.size() >= 8 && text[5] == ':';
  if ((text.size() != 5 && !has_seconds) || text[2] != ':') return false;
  const std::int64_t hours = two_digits(text.data());
  const std::int64_t minutes = two_digits(text.data() + 3);
  const std::int64_t seconds = has_seconds ? two_digits(text.data() + 6) : 0;
  if (hours > 23 || minutes > 59 || seconds > 59) return false;
  micros = ((hours * 60 + minutes) * 60 + seconds) * core::kMicrosPerSecond;
  if (text.size() <= 8) return true;
  if (text[8] != '.') return false;
  std::string_view digits = text.substr(9, 6);
  const std::string_view finer_digits = text.substr(9 + digits.size());
  std::uint64_t fraction = 0;
  const auto count = static_cast<int>(take_digits(digits, fraction));
  micros += static_cast<std::int64_t>(fraction * core::power_of_ten(6 - count));
  return count != 0 && digits.empty() && finer_digits.find_first_not_of('0') == std::string_view::npos;
}

unsigned types_that_hold(std::string_view text) {
  std::int64_t integer = 0;
  double number = 0;
  std::int32_t days = 0;
  std::int8_t truth = 0;
  if (parse_bigint_field(text, integer)) {
    const bool exact = -kMaxExactInteger <= integer && integer <= kMaxExactInteger;
    return bit_of(TypeId::kBigInt) | (exact ? bit_of(TypeId::kDouble) : 0);
  }
  if (parse_date_field(text, days)) return bit_of(TypeId::kDate) | bit_of(TypeId::kTimestamp);
  if (parse_double_field(text, number)) return bit_of(TypeId::kDouble);
  if (parse_timestamp_field(text, integer)) return bit_of(TypeId::kTimestamp);
  return parse_boolean_field(text, truth) ? bit_of(TypeId::kBoolean) : 0;
}

}  // namespace

std::string_view trim_spaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

bool parse_boolean_field(std::string_view text, std::int8_t& result) {
  text = trim_spaces(text);
  result = equal_ignoring_case(text, "true") ? 1 : 0;
  return result != 0 || equal_ignoring_case(text, "false");
}

bool parse_bigint_field(std::string_view text, std::int64_t& result) {
  text = trim_spaces(text);
  const bool negative = take_minus(text);
  const std::string_view digits = text;
  std::uint64_t magnitude = 0;
  const std::size_t count = take_digits(text, magnitude);
  result = static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
  return text.empty() && count != 0 && count <= 19 && !has_leading_zero(digits, count) &&
         magnitude <= (std::uint64_t{1} << 63) - (negative ? 0 : 1);
}

bool parse_double_field(std::string_view text, double& result) {
  static constexpr double kPowersOfTen[kMaxExactDigits + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  text = trim_spaces(text);
  std::string_view rest = text;
  const bool negative = take_minus(rest);
  const std::string_view magnitude = rest;
  std::uint64_t digits = 0;
  const std::size_t whole_count = take_digits(rest, digits);
  const bool has_point = rest.starts_with('.');
  rest.remove_prefix(has_point ? 1 : 0);
  const std::size_t fraction_count = take_digits(rest, digits);
  const std::size_t count = whole_count + fraction_count;
  if (count == 0) {
    const auto spells = [&](std::string_view word) { return equal_ignoring_case(magnitude, word); };
    return (spells("nan") || spells("inf") || spells("infinity")) && parse_double(text, result);
  }
  if (has_leading_zero(magnitude, whole_count)) return false;
  if (rest.empty() && count <= kMaxExactDigits) {
    // Both operands are exact, so the quotient is correctly rounded.
    result = static_cast<double>(static_cast<std::int64_t>(digits)) / kPowersOfTen[fraction_count];
    if (negative) result = -result;
    return true;
  }
  if (rest.empty() && !has_point && (count > 19 || digits > kMaxExactInteger)) return false;
  if (!(rest.empty() || is_exponent(rest)) || !parse_double(text, result)) return false;
  return std::isfinite(result) && (result != 0 || digits == 0);
}

bool parse_date_field(std::string_view text, std::int32_t& days) {
  text = trim_spaces(text);
  if (text.size() != kDateBytes || text[4] != '-' || text[7] != '-') return false;
  const char* bytes = text.data();
  const core::CivilDate date{two_digits(bytes) * 100 + two_digits(bytes + 2), two_digits(bytes + 5),
                             two_digits(bytes + 8)};
  if (date.year < 1 || date.year > 9999 || date.month < 1 || date.month > 12 || date.day < 1) return false;
  if (date.day > 28 && date.day > core::days_in_month(date.year, date.month)) return false;
  days = static_cast<std::int32_t>(core::days_from_civil(date));
  return true;
}

bool parse_timestamp_field(std::string_view text, std::int64_t& micros) {
  text = trim_spaces(text);
  std::int32_t days = 0;
  if (!parse_date_field(text.substr(0, kDateBytes), days)) return false;
  std::int64_t time_of_day = 0;
  if (text.size() > kDateBytes) {
    if (text[kDateBytes] != ' ' && text[kDateBytes] != 'T') return false;
    if (text.ends_with('Z')) text.remove_suffix(1);
    if (!parse_time_of_day(text.substr(kDateBytes + 1), time_of_day)) return false;
  }
  micros = days * core::kMicrosPerDay + time_of_day;
  return true;
}

bool looks_like_value(std::string_view text) {
  const bool has_digit = text.find_first_of("0123456789") != std::string_view::npos;
  return types_that_hold(text) != 0 ||
         (has_digit && text.find_first_not_of("0123456789+-.,:/ ") == std::string_view::npos);
}

void TypeEvidence::add(std::string_view text) {
  has_values_ = true;
  candidates_ &= types_that_hold(text);
}

TypeId TypeEvidence::type() const {
  for (const TypeId type : {TypeId::kBoolean, TypeId::kBigInt, TypeId::kDouble, TypeId::kDate, TypeId::kTimestamp}) {
    if (has_values_ && (candidates_ & bit_of(type)) != 0) return type;
  }
  return TypeId::kVarchar;
}

}  // namespace tiercel::csv
