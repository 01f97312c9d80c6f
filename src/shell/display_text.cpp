#include "shell/display_text.h"

#include <fmt/core.h>
#include <utf8proc.h>

namespace tiercel::shell {
namespace {

struct Character {
  std::string_view bytes;
  utf8proc_int32_t code_point;  // Negative for a byte that is not UTF-8.

  bool is_printable() const { return code_point >= 0 && utf8proc_category(code_point) != UTF8PROC_CATEGORY_CC; }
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

std::string escaped(char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  if (byte == '\t') return "\\t";
  return fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character character = take_character(text);
    if (character.is_printable()) {
      result += character.bytes;
    } else {
      for (const char byte : character.bytes) result += escaped(byte);
    }
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_character(text).width();
  return width;
}

std::string truncated(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::string result;
  for (std::size_t used = 1;;) {
    const Character character = take_character(text);
    used += character.width();
    if (used > width) return result + "…";
    result += character.bytes;
  }
}

}  // namespace tiercel::shell
