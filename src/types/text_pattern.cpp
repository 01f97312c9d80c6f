#include "types/text_pattern.h"

namespace tiercel {

std::optional<TextPattern> TextPattern::from_like(std::string_view pattern) {
  std::size_t wildcard = pattern.find('%');
  if (wildcard == std::string_view::npos || pattern.find('_') != std::string_view::npos) return std::nullopt;
  TextPattern result;
  result.prefix = pattern.substr(0, wildcard);
  pattern.remove_prefix(wildcard + 1);
  while ((wildcard = pattern.find('%')) != std::string_view::npos) {
    if (wildcard != 0) result.middles.emplace_back(pattern.substr(0, wildcard));
    pattern.remove_prefix(wildcard + 1);
  }
  result.suffix = pattern;
  return result;
}

}  // namespace tiercel
