#include "functions/utf8.h"

#include <utf8proc.h>

#include <algorithm>

#include "functions/row_adapter.h"

namespace tiercel {
namespace {

constexpr std::int32_t kReplacementCharacter = 0xfffd;
constexpr std::uint64_t kHighBits = 0x8080808080808080;

std::size_t encode(std::int32_t code_point, char* out) {
  return static_cast<std::size_t>(utf8proc_encode_char(code_point, reinterpret_cast<utf8proc_uint8_t*>(out)));
}

// Calls visit(code point) for each character, with its case changed.
template <typename Visit>
void for_each_changed(std::string_view text, LetterCase letter_case, Visit visit) {
  for (std::size_t offset = 0; offset < text.size(); offset = skip_characters(text, offset, 1)) {
    const std::int32_t code_point = first_code_point(text.substr(offset));
    visit(letter_case == LetterCase::kLower ? utf8proc_tolower(code_point) : utf8proc_toupper(code_point));
  }
}

}  // namespace

std::size_t count_characters(std::string_view text) {
  std::size_t count = text.size();
  std::size_t offset = 0;
  for (std::uint64_t word = 0; offset + sizeof(word) <= text.size(); offset += sizeof(word)) {
    std::memcpy(&word, text.data() + offset, sizeof(word));
    count -= static_cast<std::size_t>(std::popcount(word & ~(word << 1) & kHighBits));
  }
  for (; offset < text.size(); ++offset) count -= is_continuation_byte(text[offset]) ? 1 : 0;
  return count;
}

std::int32_t first_code_point(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  const bool valid = utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &code_point) > 0;
  return valid ? code_point : kReplacementCharacter;
}

std::string_view encode_code_point(std::int32_t code_point, Arena& arena) {
  if (!utf8proc_codepoint_valid(code_point)) return {};
  char* out = arena.allocate_text(4);
  return {out, encode(code_point, out)};
}

bool is_space_separator(std::int32_t code_point) {
  return code_point < 0x80 ? code_point == ' ' : utf8proc_category(code_point) == UTF8PROC_CATEGORY_ZS;
}

std::string_view change_case(std::string_view text, LetterCase letter_case, Arena& arena) {
  char* out = arena.allocate_text(text.size());
  const char first = letter_case == LetterCase::kLower ? 'A' : 'a';
  int all_bits = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    all_bits |= text[i];
    out[i] = static_cast<char>(text[i] ^ (static_cast<unsigned char>(text[i] - first) < 26 ? 0x20 : 0));
  }
  if ((all_bits & 0x80) == 0) return {out, text.size()};

  // The other case of a character may take more bytes.
  std::size_t size = 0;
  char scratch[4];
  for_each_changed(text, letter_case, [&](std::int32_t code_point) { size += encode(code_point, scratch); });
  if (size > text.size()) out = allocate_result_text(size, arena);
  char* end = out;
  for_each_changed(text, letter_case, [&](std::int32_t code_point) { end += encode(code_point, end); });
  return {out, size};
}

}  // namespace tiercel
