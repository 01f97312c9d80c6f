// Blobs to and from text, UUIDs from text, and the check of UTF-8.
#include <cstring>

#include "common/ascii.h"
#include "types/text.h"

namespace tiercel {
namespace {

int hex_value(char c) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::size_t position = kDigits.find(ascii_lower(c));
  return position == std::string_view::npos ? -1 : static_cast<int>(position);
}

bool is_ascii_word(const unsigned char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return (word & 0x8080808080808080) == 0;
}

// The length of the character that starts with a byte beyond ASCII, or 0 if it is malformed.
std::size_t multibyte_length(const unsigned char* bytes, std::size_t available) {
  const unsigned lead = bytes[0];
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || length > available) return 0;
  // The second byte rules out overlong forms, surrogates and code points past U+10FFFF.
  const unsigned lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (bytes[1] < lowest || bytes[1] > highest) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((bytes[i] & 0xc0) != 0x80) return 0;
  }
  return length;
}

}  // namespace

bool parse_uuid(std::string_view text, Int128& result) {
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  UInt128 bits = 0;
  std::size_t digit_count = 0;
  for (const char c : text) {
    if (c == '-') continue;
    const int digit = hex_value(c);
    if (digit < 0) return false;
    bits = bits << 4 | static_cast<unsigned>(digit);
    ++digit_count;
  }
  result = static_cast<Int128>(bits) ^ kInt128Min;
  return digit_count == 32;
}

bool parse_blob(std::string_view text, std::string& result) {
  result.clear();
  while (!text.empty()) {
    if (static_cast<unsigned char>(text[0]) >= 0x80) return false;
    if (text[0] != '\\') {
      result += text[0];
      text.remove_prefix(1);
      continue;
    }
    if (text.size() < 4 || text[1] != 'x' || hex_value(text[2]) < 0 || hex_value(text[3]) < 0) return false;
    result += static_cast<char>(hex_value(text[2]) * 16 + hex_value(text[3]));
    text.remove_prefix(4);
  }
  return true;
}

std::string format_blob(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text;
  text.reserve(bytes.size());
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~' && c != '\\' && c != '\'' && c != '"') {
      text += c;
    } else {
      text += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return text;
}

bool is_valid_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  const std::size_t size = text.size();
  for (std::size_t i = 0; i < size;) {
    while (size - i >= 16 && is_ascii_word(bytes + i) && is_ascii_word(bytes + i + 8)) i += 16;
    if (size >= 16 && size - i < 16 && is_ascii_word(bytes + size - 16) && is_ascii_word(bytes + size - 8)) return true;
    while (i < size && bytes[i] < 0x80) ++i;
    while (i < size && bytes[i] >= 0x80) {
      const std::size_t length = multibyte_length(bytes + i, size - i);
      if (length == 0) return false;
      i += length;
    }
  }
  return true;
}

}  // namespace tiercel
