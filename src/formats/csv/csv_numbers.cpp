#include "formats/csv/csv_numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "types/text.h"
#include "types/text_cursor.h"

namespace tiercel::csv {
namespace {

// From here on a DOUBLE no longer tells all integers apart.
constexpr std::int64_t kMaxExactInteger = std::int64_t{1} << 53;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

// 192.168.100.200 has the form of a number with points between its thousands.
bool is_address(std::string_view text) {
  if (std::ranges::count(text, '.') != 3 || text.size() < 13 || text[text.size() - 4] != '.') return false;
  const auto is_byte = [&](std::size_t from_end) { return text.substr(text.size() - from_end, 3) <= "255"; };
  return is_byte(3) && is_byte(7) && is_byte(11);
}

}  // namespace

WrittenNumber::WrittenNumber(std::string_view text, NumberStyle style) {
  if (text.size() >= kMaxBytes || (style.thousands_mark == '.' && is_address(text))) return;
  text = take_sign(text);
  has_leading_zero_ = text.size() > 1 && text[0] == '0' && TextCursor::is_digit(text[1]);
  const bool starts_with_zero = text.starts_with('0');
  std::size_t digit_count = take_digits(text);
  if (digit_count == 0 && !text.starts_with(style.decimal_mark)) {
    is_valid_ = is_word_ =
        equal_ignoring_case(text, "nan") || equal_ignoring_case(text, "inf") || equal_ignoring_case(text, "infinity");
    for (const char letter : text) append(letter);
    return;
  }
  if (digit_count != 0 && !starts_with_zero && !take_groups(text, digit_count, style)) return;
  is_whole_ = text.empty();
  if (take_prefix(text, {&style.decimal_mark, 1})) {
    append('.');
    const std::size_t fraction_digits = take_digits(text);
    has_fraction_ = fraction_digits != 0;
    digit_count += fraction_digits;
  }
  is_valid_ = digit_count != 0 && (text.empty() || (take_exponent(text) && text.empty()));
}

std::string_view WrittenNumber::take_sign(std::string_view text) {
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) {
    append('-');
  } else if (take_prefix(text, "+")) {
    may_be_code_ = true;
  } else if (text.ends_with('-') || (text.starts_with('(') && text.ends_with(')'))) {
    append('-');
    may_be_code_ = true;
    text.remove_prefix(text.ends_with(')') ? 1 : 0);
    text.remove_suffix(1);
  }
  return text;
}

std::size_t WrittenNumber::take_digits(std::string_view& text) {
  std::size_t count = 0;
  for (; count < text.size() && TextCursor::is_digit(text[count]); ++count) append(text[count]);
  text.remove_prefix(count);
  return count;
}

std::size_t WrittenNumber::thousands_mark_bytes(std::string_view text, NumberStyle style) {
  if (text.empty() || text.front() == style.decimal_mark) return 0;
  if (style.thousands_mark != 0 && text.front() == style.thousands_mark) return 1;
  may_be_code_ |= text.front() == ' ';
  for (const std::string_view mark : {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

// Groups of three digits, or as in India, of two with a last one of three.
bool WrittenNumber::take_groups(std::string_view& text, std::size_t first_group_digits, NumberStyle style) {
  const std::string_view mark = text.substr(0, thousands_mark_bytes(text, style));
  if (mark.empty()) return true;
  std::size_t group_digits = 0;
  bool has_triple = first_group_digits == 3;
  while (take_prefix(text, mark)) {
    group_digits = take_digits(text);
    if (group_digits != 3 && (group_digits != 2 || mark != "," || has_triple)) return false;
    has_triple |= group_digits == 3;
  }
  return first_group_digits <= 3 && group_digits == 3;
}

bool WrittenNumber::take_exponent(std::string_view& text) {
  if (!take_prefix(text, "e") && !take_prefix(text, "E")) return false;
  append('e');
  if (!take_prefix(text, "+") && take_prefix(text, "-")) append('-');
  return take_digits(text) != 0;
}

std::optional<std::int64_t> WrittenNumber::as_integer() const {
  std::int64_t value = 0;
  if (!is_valid_ || !is_whole_ || has_leading_zero_ || may_be_code_) return std::nullopt;
  return std::from_chars(plain_, plain_ + size_, value).ec == std::errc() ? std::optional(value) : std::nullopt;
}

std::optional<double> WrittenNumber::as_double() const {
  double value = 0;
  if (!is_valid_ || has_leading_zero_ || !parse_double(plain_text(), value)) return std::nullopt;
  if (is_word_) return value;
  if (is_whole_ && std::fabs(value) >= kMaxExactInteger) {
    const std::optional<std::int64_t> integer = as_integer();
    if (integer != kMaxExactInteger && integer != -kMaxExactInteger) return std::nullopt;
  }
  const bool underflows = value == 0 && plain_text().find_first_of("123456789") < plain_text().find('e');
  return std::isfinite(value) && !underflows ? std::optional(value) : std::nullopt;
}

}  // namespace tiercel::csv
