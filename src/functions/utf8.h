// Walking over UTF-8. Text is valid by the time that it is a VARCHAR, and these stay in bounds even if it is not.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/arena.h"
#include "types/core/portable.h"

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

// The same in graphemes, from the start of one.
std::size_t skip_graphemes(std::string_view text, std::size_t offset, std::size_t count);

// Characters [first, last), from 0. Either may lie outside the text.
inline std::string_view characters(std::string_view text, Int128 first, Int128 last) {
  const auto clamp = [&](Int128 index) { return static_cast<std::size_t>(std::clamp<Int128>(index, 0, text.size())); };
  if (last <= first) return {};
  const std::size_t begin = skip_characters(text, 0, clamp(first));
  if (last >= static_cast<Int128>(text.size())) return text.substr(begin);
  return text.substr(begin, skip_characters(text, begin, clamp(last) - clamp(first)) - begin);
}

// Removes the first character, if there is one, and returns it.
inline std::string_view take_character(std::string_view& text) {
  const std::string_view character = text.substr(0, skip_characters(text, 0, 1));
  text.remove_prefix(character.size());
  return character;
}

inline bool is_ascii(std::string_view text) { return count_characters(text) == text.size(); }
void decode_characters(std::string_view text, std::u32string& code_points);

// The code point that starts a text that is not empty.
std::int32_t first_code_point(std::string_view text);
// Empty for a number that is no Unicode scalar value.
std::string_view encode_code_point(std::int32_t code_point, Arena& arena);
bool is_space_separator(std::int32_t code_point);

enum class LetterCase : std::uint8_t { kLower, kUpper };
// Maps one character at a time.
std::string_view change_case(std::string_view text, LetterCase letter_case, Arena& arena);

enum class Accents : std::uint8_t { kKeep, kStrip };
// To normal form C.
std::string_view compose(std::string_view text, Accents accents, Arena& arena);

}  // namespace tiercel
