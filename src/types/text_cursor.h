// What the parsers of text.h share: a position in the text, which moves past whatever it recognises.
#pragma once

#include <cstdint>
#include <string_view>

#include "common/ascii.h"

namespace tiercel {

class TextCursor {
 public:
  static constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
  static constexpr bool is_letter(char c) { return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'; }

  // Leaves out the white space at both ends.
  explicit TextCursor(std::string_view text) : rest_(text) {
    skip_spaces();
    while (!rest_.empty() && is_space(rest_.back())) rest_.remove_suffix(1);
  }

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  // A zero byte at the end.
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }

  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take_ignoring_case(std::string_view wanted) {
    if (!equal_ignoring_case(rest_.substr(0, wanted.size()), wanted)) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }

  template <typename Accept>
  std::string_view take_while(Accept accept) {
    std::size_t size = 0;
    while (size < rest_.size() && accept(rest_[size])) ++size;
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  bool skip_spaces() { return !take_while(is_space).empty(); }

 private:
  std::string_view rest_;
};

// "+02", "-0230" or "+02:30:15". The cursor moves only if it is one.
bool take_utc_offset(TextCursor& cursor, std::int64_t& seconds);
bool is_utc_name(std::string_view name);

}  // namespace tiercel
