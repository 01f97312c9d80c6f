// The commonest spellings of numbers and dates, eight bytes at a time. Each parser may refuse any text, which then goes
// to those of csv_numbers.h or csv_times.h, and agrees with them on what it takes. The text has SIMD padding.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "types/core/calendar.h"

namespace tiercel::csv {

inline constexpr std::uint64_t kEveryByte = 0x0101010101010101;

// Eight bytes, with each digit as its value.
inline std::uint64_t load_digits(const char* text) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof(word));
  return word ^ kEveryByte * '0';
}

// The high bit of the first byte that is no digit, and perhaps of later ones.
inline std::uint64_t non_digits(std::uint64_t digits) {
  return ((digits + kEveryByte * 0x76) | digits) & kEveryByte * 0x80;
}

// The number that the first `count` digits spell, from 1 to 8 of them.
inline std::uint64_t join_digits(std::uint64_t digits, std::size_t count) {
  digits <<= 64 - 8 * count;
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
  return (digits * 10'000 + (digits >> 32)) & 0xffffffff;
}

inline std::size_t count_digits(std::uint64_t digits) { return std::countr_zero(non_digits(digits)) / 8; }

inline constexpr std::uint64_t kPowersOfTen[] = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

// An optional minus and up to 16 digits, without a leading zero.
inline bool parse_plain_integer(std::string_view text, std::int64_t& result) {
  const bool negative = text.starts_with('-');
  const char* first = text.data() + (negative ? 1 : 0);
  const std::size_t count = text.size() - (negative ? 1 : 0);
  const std::uint64_t digits = load_digits(first);
  std::uint64_t magnitude = 0;
  if (count - 1 < 8) [[likely]] {
    if (count_digits(digits) < count) return false;
    magnitude = join_digits(digits, count);
  } else {
    if (count - 1 >= 16) return false;
    const std::uint64_t rest = load_digits(first + 8);
    if (non_digits(digits) != 0 || count_digits(rest) < count - 8) return false;
    magnitude = join_digits(digits, 8) * kPowersOfTen[count - 8] + join_digits(rest, count - 8);
  }
  result = static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
  return (*first != '0') | (count == 1);
}

struct PlainNumber {
  std::uint64_t digits = 0;  // Fewer than 16, so a double holds them.
  std::size_t scale = 0;
  bool negative = false;

  // Both operands are exact, so the quotient is correctly rounded.
  double to_double() const {
    const double magnitude = static_cast<double>(static_cast<std::int64_t>(digits)) /
                             static_cast<double>(static_cast<std::int64_t>(kPowersOfTen[scale]));
    return negative ? -magnitude : magnitude;
  }
};

// An optional minus, up to 7 digits without a leading zero, and perhaps the mark and up to 8 more.
inline bool parse_plain_number(std::string_view text, char decimal_mark, PlainNumber& result) {
  result.negative = text.starts_with('-');
  text.remove_prefix(result.negative ? 1 : 0);
  const std::uint64_t whole = load_digits(text.data());
  const std::size_t whole_count = std::min(count_digits(whole), text.size());
  if ((whole_count - 1 >= 7) | ((*text.data() == '0') & (whole_count != 1))) return false;
  result.digits = join_digits(whole, whole_count);
  result.scale = 0;
  if (whole_count == text.size()) return true;
  result.scale = text.size() - whole_count - 1;
  const std::uint64_t fraction = load_digits(text.data() + whole_count + 1);
  if (text[whole_count] != decimal_mark || result.scale - 1 >= count_digits(fraction)) return false;
  result.digits = result.digits * kPowersOfTen[result.scale] + join_digits(fraction, result.scale);
  return true;
}

// Eight bytes of digits and fixed separators, such as "00:00:00". Byte i becomes the number of digits i and i + 1.
inline bool parse_digit_pairs(const char* text, const char (&pattern)[9], std::uint64_t& pairs) {
  const std::uint64_t separators = load_digits(pattern);
  const std::uint64_t digits = load_digits(text) ^ separators;
  pairs = digits * 10 + (digits >> 8);
  return (non_digits(digits) | (digits & (non_digits(separators) >> 7) * 0xff)) == 0;
}

inline std::int32_t byte_at(std::uint64_t word, int index) {
  return static_cast<std::int32_t>(word >> 8 * index & 0xff);
}

// YYYY-MM-DD.
inline bool parse_plain_date(std::string_view text, std::int32_t& days) {
  std::uint64_t front = 0;
  std::uint64_t back = 0;
  if (text.size() != 10 || !parse_digit_pairs(text.data(), "0000-00-", front) ||
      !parse_digit_pairs(text.data() + 2, "00-00-00", back)) {
    return false;
  }
  const core::CivilDate date{byte_at(front, 0) * 100 + byte_at(front, 2), byte_at(back, 3), byte_at(back, 6)};
  if (date.year < 1 || date.month < 1 || date.month > 12 || date.day < 1) return false;
  if (date.day > 28 && date.day > core::days_in_month(date.year, date.month)) return false;
  days = static_cast<std::int32_t>(core::days_from_civil(date));
  return true;
}

// YYYY-MM-DD HH:MM:SS, with a space or a T, and perhaps up to six places.
inline bool parse_plain_timestamp(std::string_view text, std::int64_t& micros) {
  std::int32_t days = 0;
  std::uint64_t clock = 0;
  if (text.size() < 19 || (text[10] != ' ' && text[10] != 'T') || !parse_plain_date(text.substr(0, 10), days) ||
      !parse_digit_pairs(text.data() + 11, "00:00:00", clock)) {
    return false;
  }
  if (byte_at(clock, 0) > 23 || byte_at(clock, 3) > 59 || byte_at(clock, 6) > 59) return false;
  const std::int64_t seconds = (byte_at(clock, 0) * 60 + byte_at(clock, 3)) * 60 + byte_at(clock, 6);
  micros = days * core::kMicrosPerDay + seconds * core::kMicrosPerSecond;
  if (text.size() == 19) return true;
  const std::size_t places = text.size() - 20;
  const std::uint64_t fraction = load_digits(text.data() + 20);
  if (text[19] != '.' || places - 1 >= std::min<std::size_t>(6, count_digits(fraction))) return false;
  micros += static_cast<std::int64_t>(join_digits(fraction, places) * kPowersOfTen[6 - places]);
  return true;
}

}  // namespace tiercel::csv
