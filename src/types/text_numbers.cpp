// Booleans and numbers from text.
#include <fast_float/fast_float.h>

#include <algorithm>

#include "types/text.h"
#include "types/text_cursor.h"

namespace tiercel {
namespace {

constexpr int kMaxPlainDigits = 18;  // Any number with that many fits 64 bits.
constexpr UInt128 kLargestMagnitude = UInt128{1} << 127;

// The quick path: an optional minus sign and digits, with at most `scale` of them after a point.
bool parse_plain(std::string_view text, int scale, std::int64_t& result) {
  const char* next = text.data();
  const char* const end = next + text.size();
  const bool negative = next != end && *next == '-';
  next += negative ? 1 : 0;
  std::uint64_t magnitude = 0;
  const auto take_digits = [&] {
    const char* const first = next;
    for (; next != end && TextCursor::is_digit(*next); ++next) magnitude = magnitude * 10 + (*next - '0');
    return next - first;
  };
  const std::ptrdiff_t whole_digits = take_digits();
  std::ptrdiff_t missing_digits = scale;
  if (next != end && *next == '.') {
    ++next;
    missing_digits -= take_digits();
  }
  if (next != end || whole_digits == 0 || missing_digits < 0 || whole_digits + scale > kMaxPlainDigits) return false;
  for (; missing_digits > 0; --missing_digits) magnitude *= 10;
  result = static_cast<std::int64_t>(negative ? -magnitude : magnitude);
  return true;
}

unsigned digit_value(char c) {
  if (TextCursor::is_digit(c)) return c - '0';
  return TextCursor::is_letter(c) ? ascii_lower(c) - 'a' + 10 : ~0U;
}

// Appends a run of digits, between any two of which there may be one underscore.
bool take_digits(TextCursor& cursor, unsigned base, std::string& digits) {
  const auto is_digit = [base](char c) { return digit_value(c) < base; };
  if (!is_digit(cursor.peek())) return true;
  do {
    if (!is_digit(cursor.peek())) return false;
    digits += cursor.take_while(is_digit);
  } while (cursor.take('_'));
  return true;
}

bool take_sign(TextCursor& cursor) { return !cursor.take('+') && cursor.take('-'); }

bool append_digit(UInt128& magnitude, unsigned base, unsigned digit) {
  return !__builtin_mul_overflow(magnitude, base, &magnitude) && !__builtin_add_overflow(magnitude, digit, &magnitude);
}

bool apply_sign(UInt128 magnitude, bool negative, Int128& result) {
  if (magnitude > kLargestMagnitude - (negative ? 0 : 1)) return false;
  result = static_cast<Int128>(negative ? -magnitude : magnitude);
  return true;
}

// A number in base ten, taken apart.
struct Numeral {
  bool negative = false;
  std::string digits;
  std::int64_t point = 0;  // How many of the digits stand before the point, once the exponent has moved it.
};

bool take_exponent(TextCursor& cursor, std::int64_t& exponent) {
  constexpr std::int64_t kBeyondAnyText = std::int64_t{1} << 40;
  const bool negative = take_sign(cursor);
  std::string digits;
  if (!take_digits(cursor, 10, digits) || digits.empty()) return false;
  for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), kBeyondAnyText);
  if (negative) exponent = -exponent;
  return true;
}

bool parse_numeral(TextCursor cursor, Numeral& numeral) {
  numeral.negative = take_sign(cursor);
  if (!take_digits(cursor, 10, numeral.digits)) return false;
  numeral.point = std::ssize(numeral.digits);
  if (cursor.take('.') && !take_digits(cursor, 10, numeral.digits)) return false;
  std::int64_t exponent = 0;
  if (cursor.take_ignoring_case("e") && !take_exponent(cursor, exponent)) return false;
  numeral.point += exponent;
  return cursor.at_end() && !numeral.digits.empty();
}

// The number times 10^scale, rounded half away from zero.
bool parse_scaled(TextCursor cursor, int scale, Int128& result) {
  Numeral numeral;
  if (!parse_numeral(cursor, numeral)) return false;
  const std::int64_t kept = numeral.point + scale;
  const std::int64_t available = std::ssize(numeral.digits);
  UInt128 magnitude = 0;
  for (std::int64_t i = 0; i < kept && (i < available || magnitude != 0); ++i) {
    if (!append_digit(magnitude, 10, i < available ? numeral.digits[i] - '0' : 0)) return false;
  }
  const bool round_up = kept >= 0 && kept < available && numeral.digits[kept] >= '5';
  return append_digit(magnitude, 1, round_up ? 1 : 0) && apply_sign(magnitude, numeral.negative, result);
}

bool parse_in_base(TextCursor cursor, unsigned base, Int128& result) {
  std::string digits;
  if (!take_digits(cursor, base, digits) || digits.empty() || !cursor.at_end()) return false;
  UInt128 magnitude = 0;
  for (const char digit : digits) {
    if (!append_digit(magnitude, base, digit_value(digit))) return false;
  }
  return apply_sign(magnitude, false, result);
}

// Text beyond the type's range becomes an infinity or zero.
template <typename Float>
bool parse_whole_text(std::string_view text, Float& result) {
  const auto [end, status] = fast_float::from_chars(text.data(), text.data() + text.size(), result);
  return status != std::errc::invalid_argument && end == text.data() + text.size();
}

template <typename Float>
bool parse_floating(std::string_view text, Float& result) {
  if (parse_whole_text(text, result)) return true;
  TextCursor cursor(text);
  if (Numeral numeral; parse_numeral(cursor, numeral)) {
    return parse_whole_text((numeral.negative ? "-0." : "0.") + numeral.digits + 'e' + std::to_string(numeral.point),
                            result);
  }
  if (cursor.take('+') && cursor.peek() == '-') return false;
  return parse_whole_text(cursor.rest(), result);
}

}  // namespace

bool parse_boolean(std::string_view text, bool& result) {
  const std::string_view word = TextCursor(text).rest();
  const auto is = [&](std::string_view spelling) { return equal_ignoring_case(word, spelling); };
  result = is("true") || is("t") || is("1") || is("yes") || is("y");
  return result || is("false") || is("f") || is("0") || is("no") || is("n");
}

bool parse_integer(std::string_view text, Int128& result) {
  if (std::int64_t plain = 0; parse_plain(text, 0, plain)) {
    result = plain;
    return true;
  }
  TextCursor cursor(text);
  if (cursor.take_ignoring_case("0x")) return parse_in_base(cursor, 16, result);
  if (cursor.take_ignoring_case("0b")) return parse_in_base(cursor, 2, result);
  return parse_scaled(cursor, 0, result);
}

bool parse_decimal(std::string_view text, int precision, int scale, Int128& result) {
  if (std::int64_t plain = 0; parse_plain(text, scale, plain)) {
    result = plain;
  } else if (!parse_scaled(TextCursor(text), scale, result)) {
    return false;
  }
  return Type::decimal(precision, scale).range().contains(result);
}

bool parse_float(std::string_view text, float& result) { return parse_floating(text, result); }

bool parse_double(std::string_view text, double& result) { return parse_floating(text, result); }

}  // namespace tiercel
