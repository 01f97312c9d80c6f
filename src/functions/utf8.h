// Walking over UTF-8. Text is valid by the time that it is a VARCHAR, and these stay in bounds even if it is not.
#pragma once

#include <cstdint>
#include <string_view>

#include "common/arena.h"

namespace tiercel {

constexpr bool is_continuation_byte(char byte) { return (byte & 0xc0) == 0x80; }

std::size_t count_characters(std::string_view text);

// The offset that lies `count` characters after `offset`, or the end.
inline std::size_t skip_characters(std::string_view text, std::size_t offset, std::size_t count) {
  for (; count != 0 && offset < text.size(); --count) {
    do {
      ++offset;
    } while (offset < text.size() && is_continuation_byte(text[offset]));
  }
  return offset;
}

// The code point that starts a text that is not empty.
std::int32_t first_code_point(std::string_view text);
// Empty for a number that is no Unicode scalar value.
std::string_view encode_code_point(std::int32_t code_point, Arena& arena);
bool is_space_separator(std::int32_t code_point);

enum class LetterCase : std::uint8_t { kLower, kUpper };
// Maps one character at a time.
std::string_view change_case(std::string_view text, LetterCase letter_case, Arena& arena);

}  // namespace tiercel
