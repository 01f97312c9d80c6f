#include "shell/display_text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

namespace tiercel::shell {
namespace {

struct Character {
  std::string_view bytes;
  utf8proc_int32_t code_point;  // Negative for a byte that is not UTF-8.

  bool is_printable() const {
    // These reorder the rest of the line, or break it.
    const bool moves_text =
        (code_point >= 0x2028 && code_point <= 0x202E) || (code_point >= 0x2066 && code_point <= 0x2069);
    return code_point >= 0 && utf8proc_category(code_point) != UTF8PROC_CATEGORY_CC && !moves_text;
  }
  std::size_t width() const { return static_cast<std::size_t>(utf8proc_charwidth(code_point)); }
};

Character take_character(std::string_view& text) {
  utf8proc_int32_t code_point = -1;
  const utf8proc_ssize_t size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                 static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  const std::string_view bytes = text.substr(0, size > 0 ? static_cast<std::size_t>(size) : 1);
  text.remove_prefix(bytes.size());
  return {bytes, code_point};
}

bool is_plain(char c) { return c >= ' ' && c <= '~'; }

// Removes what a reader sees as one character, and returns its width.
std::size_t take_grapheme(std::string_view& text) {
  constexpr utf8proc_int32_t kEmojiSelector = 0xFE0F;
  Character last = take_character(text);
  std::size_t width = last.width();
  utf8proc_int32_t state = 0;
  for (std::string_view rest = text; !rest.empty(); text = rest) {
    const Character next = take_character(rest);
    if (utf8proc_grapheme_break_stateful(last.code_point, next.code_point, &state)) break;
    width += next.code_point == kEmojiSelector ? 1 : next.width();
    last = next;
  }
  return std::min<std::size_t>(width, 2);
}

std::string escaped(char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  if (byte == '\t') return "\\t";
  return fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
}

std::string with_escapes(std::string_view text, std::string_view kept) {
  std::string result;
  while (true) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    result += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) return result;
    const Character character = take_character(text);
    if (character.is_printable() || kept.find(character.bytes[0]) != kept.npos) {
      result += character.bytes;
    } else {
      for (const char byte : character.bytes) result += escaped(byte);
    }
  }
}

}  // namespace

std::string printable(std::string_view text) { return with_escapes(text, ""); }
std::string printable_lines(std::string_view text) { return with_escapes(text, "\n\t"); }

std::string_view take_characters(std::string_view& text, std::size_t count) {
  const std::string_view all = text;
  for (; count > 0 && !text.empty(); --count) take_character(text);
  return all.substr(0, all.size() - text.size());
}

std::size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, is_plain)) return text.size();
  std::size_t width = 0;
  while (!text.empty()) width += take_grapheme(text);
  return width;
}

std::string truncated(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::string_view rest = text;
  for (std::size_t used = 1;;) {
    const std::size_t kept = text.size() - rest.size();
    used += take_grapheme(rest);
    if (used > width) return std::string(text.substr(0, kept)) + "…";
  }
}

}  // namespace tiercel::shell
