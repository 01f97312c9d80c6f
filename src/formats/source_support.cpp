#include "formats/source_support.h"

#include <algorithm>
#include <unordered_map>

#include "common/ascii.h"
#include "common/error.h"

namespace tiercel {

void make_names_unique(Schema& schema) {
  std::unordered_map<std::string, std::size_t> uses;
  for (const Field& field : schema) uses.emplace(ascii_lower(field.name), 0);
  for (Field& field : schema) {
    std::size_t& use_count = uses[ascii_lower(field.name)];
    if (use_count == 0) {
      use_count = 1;
      continue;
    }
    const std::string repeated = field.name;
    do {
      field.name = fmt::format("{}_{}", repeated, use_count++);
    } while (!uses.emplace(ascii_lower(field.name), 1).second);
  }
}

bool starts_with_short_year(std::string_view text) {
  const std::size_t digit_count = std::min(text.find_first_not_of("0123456789"), text.size());
  return digit_count != 0 && digit_count < 4;
}

MorselMap::Place MorselMap::locate(std::size_t morsel) const {
  const auto part = static_cast<std::size_t>(std::ranges::upper_bound(ends_, morsel) - ends_.begin());
  return {part, morsel - (part == 0 ? 0 : ends_[part - 1])};
}

}  // namespace tiercel
