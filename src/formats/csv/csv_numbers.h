// Numbers as people write them: 1,234.5, 1.234,5, 1 234,5, (12.50). This is stricter than a cast, in that it tells what
// a type would lose: 2.25 is no BIGINT, and 007 and a 20-digit id are no numbers at all.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tiercel::csv {

struct NumberStyle {
  char decimal_mark = '.';
  char thousands_mark = 0;  // No-break spaces and apostrophes can mean nothing else, so they need not be named.
};

class WrittenNumber {
 public:
  // The text is trimmed.
  WrittenNumber(std::string_view text, NumberStyle style);

  bool is_valid() const { return is_valid_; }
  // As a cast reads it.
  std::string_view plain_text() const { return {plain_, size_}; }
  bool has_fraction() const { return has_fraction_; }
  // +44, (555) and 555 123 456 are numbers among others that have fractions, and otherwise more likely codes.
  bool may_be_code() const { return may_be_code_; }

  // Nothing if the type would not keep all that was written.
  std::optional<std::int64_t> as_integer() const;
  std::optional<double> as_double() const;

 private:
  static constexpr std::size_t kMaxBytes = 128;

  std::string_view take_sign(std::string_view text);
  std::size_t take_digits(std::string_view& text);
  std::size_t thousands_mark_bytes(std::string_view text, NumberStyle style);
  bool take_groups(std::string_view& text, std::size_t first_group_digits, NumberStyle style);
  bool take_exponent(std::string_view& text);
  void append(char byte) { plain_[size_++] = byte; }

  char plain_[kMaxBytes];
  std::size_t size_ = 0;
  bool is_valid_ = false;
  bool is_whole_ = false;  // Digits and nothing else.
  bool is_word_ = false;   // NaN or an infinity.
  bool has_fraction_ = false;
  bool has_leading_zero_ = false;
  bool may_be_code_ = false;
};

}  // namespace tiercel::csv
