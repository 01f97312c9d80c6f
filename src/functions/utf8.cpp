#include "functions/utf8.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>

#include "functions/row_adapter.h"

namespace tiercel {
namespace {

constexpr std::int32_t kReplacementCharacter = 0xfffd;
constexpr std::uint64_t kHighBits = 0x8080808080808080;

constexpr std::size_t kWordBytes = 8;

std::uint64_t load_word(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, kWordBytes);
  return word;
}

// Flips the case of the 26 letters from `first` in each byte of a word of ASCII.
std::uint64_t flip_letters(std::uint64_t word, char first) {
  constexpr std::uint64_t kOnes = kHighBits >> 7;
  const std::uint64_t from_first = word + kOnes * static_cast<std::uint64_t>(0x80 - first);
  return word ^ (from_first & ~(word + kOnes * static_cast<std::uint64_t>(0x80 - first - 26)) & kHighBits) >> 2;
}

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
  const auto continuations = [](std::uint64_t word) {
    return static_cast<std::size_t>(std::popcount(word & ~(word << 1) & kHighBits));
  };
  if (text.size() < kWordBytes)
    return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation_byte));
  std::size_t count = text.size();
  std::size_t offset = 0;
  for (; offset + kWordBytes < text.size(); offset += kWordBytes)
    count -= continuations(load_word(text.data() + offset));
  // The last word overlaps the one before it.
  return count -
         continuations(load_word(text.data() + text.size() - kWordBytes) >> 8 * (offset + kWordBytes - text.size()));
}

std::size_t skip_graphemes(std::string_view text, std::size_t offset, std::size_t count) {
  utf8proc_int32_t state = 0;
  while (count != 0 && offset < text.size()) {
    const std::int32_t before = first_code_point(text.substr(offset));
    offset = skip_characters(text, offset, 1);
    if (offset < text.size() && utf8proc_grapheme_break_stateful(before, first_code_point(text.substr(offset)), &state))
      --count;
  }
  return offset;
}

void decode_characters(std::string_view text, std::u32string& code_points) {
  code_points.resize(text.size());
  if (is_ascii(text)) return static_cast<void>(std::ranges::copy(text, code_points.begin()));
  code_points.clear();
  while (!text.empty()) code_points += static_cast<char32_t>(first_code_point(take_character(text)));
}

std::int32_t first_code_point(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return text.front();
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
  std::uint64_t all_bits = 0;
  if (text.size() < kWordBytes) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      all_bits |= static_cast<unsigned char>(text[i]);
      out[i] = static_cast<char>(flip_letters(static_cast<unsigned char>(text[i]), first));
    }
  } else {
    for (std::size_t next = 0; next < text.size(); next += kWordBytes) {
      const std::size_t offset = std::min(next, text.size() - kWordBytes);
      const std::uint64_t word = load_word(text.data() + offset);
      const std::uint64_t flipped = flip_letters(word, first);
      std::memcpy(out + offset, &flipped, kWordBytes);
      all_bits |= word;
    }
  }
  if ((all_bits & kHighBits) == 0) return {out, text.size()};

  // The other case of a character may take more bytes.
  std::size_t size = 0;
  char scratch[4];
  for_each_changed(text, letter_case, [&](std::int32_t code_point) { size += encode(code_point, scratch); });
  if (size > text.size()) out = allocate_result_text(size, arena);
  char* end = out;
  for_each_changed(text, letter_case, [&](std::int32_t code_point) { end += encode(code_point, end); });
  return {out, size};
}

std::string_view compose(std::string_view text, Accents accents, Arena& arena) {
  if (is_ascii(text)) return text;
  const int options = UTF8PROC_STABLE | UTF8PROC_COMPOSE | (accents == Accents::kStrip ? UTF8PROC_STRIPMARK : 0);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), static_cast<utf8proc_ssize_t>(text.size()),
                   &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) throw std::bad_alloc();
  return keep_text({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)}, arena);
}

}  // namespace tiercel
