// A LIKE pattern whose only wildcard is %, and the search that matches it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tiercel {

// prefix % middles[0] % middles[1] % ... % suffix. The parts may not overlap.
struct TextPattern {
  std::string prefix;
  std::vector<std::string> middles;  // None is empty.
  std::string suffix;

  // Nothing for a pattern that has a _ or has no %. No character escapes another.
  static std::optional<TextPattern> from_like(std::string_view pattern);

  bool matches(std::string_view text) const;
};

// Where `needle` first occurs, or npos. It reads no byte outside its arguments.
std::size_t find_substring(std::string_view haystack, std::string_view needle);

}  // namespace tiercel
