#include "binder/names.h"

#include <unordered_map>

#include "common/ascii.h"

namespace tiercel::binding {

std::vector<std::string> split_qualified_name(std::string_view text) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '.' && !quoted) {
      parts.emplace_back();
    } else if (text[i] != '"') {
      parts.back() += text[i];
    } else if (quoted && text.substr(i).starts_with("\"\"")) {
      parts.back() += text[i++];
    } else {
      quoted = !quoted;
    }
  }
  if (quoted) throw Error(ErrorCode::kSyntax, "the name '{}' has a quote that is not closed", text);
  return parts;
}

Error unknown_table_error(std::string_view name, const std::vector<std::string>& candidates) {
  return Error(ErrorCode::kUnknownTable, "table \"{}\" does not exist", name).suggest(closest_name(name, candidates));
}

void apply_aliases(std::vector<std::string>& names, std::span<const syntax::Name> aliases) {
  if (aliases.size() > names.size()) {
    throw Error(ErrorCode::kInvalidQuery, "there are {} column names for {} columns", aliases.size(), names.size())
        .at(aliases[names.size()].span);
  }
  for (std::size_t i = 0; i < aliases.size(); ++i) names[i] = aliases[i].text;
}

void make_names_unique(std::vector<std::string>& names) {
  if (names.size() < 2) return;
  std::unordered_map<std::string, std::size_t> repeats;
  for (std::string& name : names) {
    const auto [entry, is_new] = repeats.try_emplace(ascii_lower(name), 0);
    if (is_new) continue;
    std::size_t& count = entry->second;
    const std::string stem = name;
    do {
      name = fmt::format("{}_{}", stem, ++count);
    } while (!repeats.try_emplace(ascii_lower(name), 0).second);
  }
}

}  // namespace tiercel::binding
