#include "parser/literals.h"

#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"
#include "types/text.h"

namespace tiercel::syntax {
namespace {

// -1 for a character that is no digit in that base.
int digit_value(char c, int base) {
  const std::size_t value = std::string_view("0123456789abcdef").substr(0, base).find(ascii_lower(c));
  return value == std::string_view::npos ? -1 : static_cast<int>(value);
}

// Takes up to `max_digits` digits from the front of `text`.
char take_byte(std::string_view& text, int base, int max_digits) {
  int value = 0;
  for (int i = 0; i < max_digits && !text.empty() && digit_value(text.front(), base) >= 0; ++i) {
    value = value * base + digit_value(text.front(), base);
    text.remove_prefix(1);
  }
  return static_cast<char>(value);
}

// Takes what follows a backslash from the front of `text`.
char take_escape(std::string_view& text) {
  const char c = text.front();
  if (digit_value(c, 8) >= 0) return take_byte(text, 8, 3);
  text.remove_prefix(1);
  if (c == 'x' && !text.empty() && digit_value(text.front(), 16) >= 0) return take_byte(text, 16, 2);
  if (c == 'u' || c == 'U') throw Error(ErrorCode::kUnsupported, "Unicode escapes in strings are not supported");
  const std::size_t control = std::string_view("bfnrt").find(c);
  return control == std::string_view::npos ? c : "\b\f\n\r\t"[control];
}

}  // namespace

Value number_value(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  const std::size_t point = digits.find('.');
  const bool has_exponent = digits.find_first_of("eE") != std::string::npos;
  Int128 exact = 0;
  if (!has_exponent && point == std::string::npos && parse_integer(digits, exact)) {
    for (const Type type : {TypeId::kInteger, TypeId::kBigInt, TypeId::kHugeInt}) {
      if (type.range().contains(exact)) return Value::integral(type, exact);
    }
  }
  const std::size_t digit_count = digits.size() - (digits.front() == '-' ? 2 : 1);
  if (!has_exponent && point != std::string::npos && digit_count <= kMaxDecimalPrecision) {
    const Type type = Type::decimal(static_cast<int>(digit_count), static_cast<int>(digits.size() - point - 1));
    if (parse_decimal(digits, type.precision(), type.scale(), exact)) return Value::integral(type, exact);
  }
  double approximate = 0;
  if (!parse_double(digits, approximate)) throw Error(ErrorCode::kOutOfRange, "this number is too large for a DOUBLE");
  return Value::floating(TypeId::kDouble, approximate);
}

std::string unquote(std::string_view text) {
  if (text.front() == '$') {
    const std::size_t tag_bytes = text.find('$', 1) + 1;
    return std::string(text.substr(tag_bytes, text.size() - 2 * tag_bytes));
  }
  const char quote = text.back();
  const bool has_escapes = text.front() != quote;
  text.remove_prefix(has_escapes ? 2 : 1);
  text.remove_suffix(1);

  std::string content;
  content.reserve(text.size());
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(c == quote ? 2 : 1);
    content += c == '\\' && has_escapes ? take_escape(text) : c;
  }
  if (has_escapes && !is_valid_utf8(content)) {
    throw Error(ErrorCode::kSyntax, "the escapes in this string do not make valid UTF-8");
  }
  return content;
}

std::string hex_string_bytes(std::string_view text) {
  text = text.substr(2, text.size() - 3);
  if (text.size() % 2 != 0 || std::ranges::any_of(text, [](char c) { return digit_value(c, 16) < 0; })) {
    throw Error(ErrorCode::kSyntax, "a hexadecimal string must consist of pairs of hexadecimal digits");
  }
  std::string bytes;
  while (!text.empty()) bytes += take_byte(text, 16, 2);
  return bytes;
}

}  // namespace tiercel::syntax
