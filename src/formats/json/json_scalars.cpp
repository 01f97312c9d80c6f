#include "formats/json/json_scalars.h"

#include <algorithm>
#include <cmath>

#include "types/core/calendar.h"
#include "types/text.h"

namespace tiercel::json {
namespace {

constexpr std::size_t kDateBytes = 10;
constexpr std::size_t kMaxExactDigits = 15;
// From here on a DOUBLE no longer tells all integers apart.
constexpr std::int64_t kMaxExactInteger = std::int64_t{1} << 53;

bool is_digit(char c) { return static_cast<unsigned>(c - '0') < 10; }

bool take(std::string_view& text, char wanted) {
  const bool is_there = text.starts_with(wanted);
  text.remove_prefix(is_there ? 1 : 0);
  return is_there;
}

std::size_t take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  text.remove_prefix(count);
  return count;
}

// In the pattern, 9 stands for any digit.
bool take_pattern(std::string_view& text, std::string_view pattern) {
  const auto matches = [](char wanted, char c) { return wanted == '9' ? is_digit(c) : wanted == c; };
  if (text.size() < pattern.size() || !std::equal(pattern.begin(), pattern.end(), text.begin(), matches)) return false;
  text.remove_prefix(pattern.size());
  return true;
}

enum class NumberForm : std::uint8_t { kMalformed, kInteger, kFraction, kWord };

NumberForm form_of(std::string_view text) {
  if (text == "NaN") return NumberForm::kWord;
  take(text, '-');
  const bool starts_with_zero = text.starts_with('0');
  const std::size_t whole_digits = take_digits(text);
  if (whole_digits == 0) return text == "Infinity" ? NumberForm::kWord : NumberForm::kMalformed;
  if (starts_with_zero && whole_digits > 1) return NumberForm::kMalformed;
  if (text.empty()) return NumberForm::kInteger;
  if (take(text, '.') && take_digits(text) == 0) return NumberForm::kMalformed;
  if (take(text, 'e') || take(text, 'E')) {
    if (!take(text, '+')) take(text, '-');
    if (take_digits(text) == 0) return NumberForm::kMalformed;
  }
  return text.empty() ? NumberForm::kFraction : NumberForm::kMalformed;
}

// JavaScript writes doubles up to 1e21 as integers, which end in zeros.
bool fits_double(std::string_view integer) {
  take(integer, '-');
  std::int64_t value = 0;
  return integer.size() <= kMaxExactDigits || integer.find_last_not_of('0') < kMaxExactDigits ||
         (parse_bigint(integer, value) && value <= kMaxExactInteger);
}

// HH:MM, with or without seconds and their fraction, which has nothing finer than microseconds.
bool take_clock(std::string_view& text) {
  if (!take_pattern(text, "99:99")) return false;
  if (!take_pattern(text, ":99") || !take(text, '.')) return true;
  const std::string_view fraction = text;
  const std::size_t count = take_digits(text);
  return count != 0 && fraction.substr(0, count).find_first_not_of('0', 6) == std::string_view::npos;
}

bool take_date_and_clock(std::string_view& text) {
  return take_pattern(text, "9999-99-99") && (take(text, 'T') || take(text, ' ')) && take_clock(text);
}

Kind kind_of_string(std::string_view text, const TimeFormats& formats) {
  std::int32_t days = 0;
  std::int64_t ticks = 0;
  Int128 uuid = 0;
  if (parse_date(formats, text, days)) return Kind::kDate;
  if (parse_timestamp(formats, text, ticks)) return Kind::kTimestamp;
  if (parse_zoned_timestamp(formats, text, ticks)) return Kind::kZonedTimestamp;
  if (parse_time_of_day(text, ticks)) return Kind::kTime;
  return parse_hyphenated_uuid(text, uuid) ? Kind::kUuid : Kind::kText;
}

Kind kind_of_number(std::string_view text) {
  std::int64_t integer = 0;
  Int128 huge = 0;
  double floating = 0;
  if (parse_bigint(text, integer)) return fits_double(text) ? Kind::kInteger : Kind::kPreciseInteger;
  if (parse_hugeint(text, huge)) return fits_double(text) ? Kind::kRoundHugeInteger : Kind::kHugeInteger;
  return parse_floating(text, floating) ? Kind::kFloating : Kind::kText;
}

}  // namespace

bool parse_bigint(std::string_view text, std::int64_t& result) {
  const bool is_negative = take(text, '-');
  if (text.empty() || text.size() > 19 || (text[0] == '0' && text.size() > 1)) return false;
  std::uint64_t magnitude = 0;
  for (const char c : text) {
    if (!is_digit(c)) return false;
    magnitude = magnitude * 10 + static_cast<unsigned>(c - '0');
  }
  result = static_cast<std::int64_t>(is_negative ? 0 - magnitude : magnitude);
  return magnitude <= (std::uint64_t{1} << 63) - (is_negative ? 0 : 1);
}

bool parse_hugeint(std::string_view text, Int128& result) {
  return form_of(text) == NumberForm::kInteger && parse_integer(text, result);
}

bool parse_floating(std::string_view text, double& result) {
  const NumberForm form = form_of(text);
  if (form == NumberForm::kMalformed || (form == NumberForm::kInteger && !fits_double(text))) return false;
  if (!parse_double(text, result)) return false;
  const auto has_only_zeros = [&] { return text.find_first_of("123456789") >= text.find_first_of("eE"); };
  return form == NumberForm::kWord || (std::isfinite(result) && (result != 0 || has_only_zeros()));
}

bool parse_date(const TimeFormats& formats, std::string_view text, std::int32_t& days) {
  if (!formats.date) {
    return text.size() == kDateBytes && is_digit(text[0]) && text[4] == '-' && text[7] == '-' && is_digit(text[9]) &&
           tiercel::parse_date(text, days);
  }
  const std::optional<std::int64_t> micros = formats.date->parse(text);
  if (!micros || formats.date->parsed_type() != TypeId::kTimestamp || *micros % core::kMicrosPerDay != 0) return false;
  days = static_cast<std::int32_t>(*micros / core::kMicrosPerDay);
  return true;
}

bool parse_timestamp(const TimeFormats& formats, std::string_view text, std::int64_t& ticks) {
  if (formats.timestamp) {
    const std::optional<std::int64_t> parsed = formats.timestamp->parse(text);
    ticks = parsed.value_or(0);
    return parsed.has_value();
  }
  std::string_view rest = text;
  return take_date_and_clock(rest) && rest.empty() && tiercel::parse_timestamp(text, ticks);
}

bool parse_zoned_timestamp(const TimeFormats& formats, std::string_view text, std::int64_t& micros) {
  std::string_view zone = text;
  return !formats.timestamp && take_date_and_clock(zone) && (zone == "Z" || take(zone, '+') || take(zone, '-')) &&
         parse_timestamp_as(TypeId::kTimestampTz, text, micros);
}

bool parse_time_of_day(std::string_view text, std::int64_t& micros) {
  std::string_view rest = text;
  return take_clock(rest) && rest.empty() && parse_time(text, micros);
}

bool parse_hyphenated_uuid(std::string_view text, Int128& result) {
  return text.size() == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' &&
         parse_uuid(text, result);
}

void check_scalar(const Tokens& tokens, Token token, Arena& arena) {
  const std::string_view text = tokens.text(token);
  if (text[0] == '"') {
    tokens.string(token, arena);
  } else if (form_of(text) == NumberForm::kMalformed && text != "null" && text != "true" && text != "false" &&
             std::string_view("{}[],:").find(text[0]) == std::string_view::npos) {
    tokens.throw_expected(token, "a value");
  }
}

Kind kind_of(const Tokens& tokens, Token token, const TimeFormats& formats, bool inspects_strings, Arena& arena) {
  const char lead = tokens.lead(token);
  if (Tokens::opens(lead)) return lead == '{' ? Kind::kObject : Kind::kArray;
  if (lead == '"') return inspects_strings ? kind_of_string(tokens.string(token, arena), formats) : Kind::kText;
  if (lead == 'n' || lead == 't' || lead == 'f') {
    check_scalar(tokens, token, arena);
    return lead == 'n' ? Kind::kNull : Kind::kBoolean;
  }
  const Kind kind = kind_of_number(tokens.text(token));
  if (kind == Kind::kText) check_scalar(tokens, token, arena);
  return kind;
}

}  // namespace tiercel::json
