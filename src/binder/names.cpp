#include "binder/names.h"

#include <unordered_map>

#include "common/ascii.h"
#include "parser/sql_text.h"

namespace tiercel::binding {

bool is_main_schema(std::span<const syntax::Name> qualifiers) {
  const auto skip = [&](std::string_view name) {
    const bool found = !qualifiers.empty() && equal_ignoring_case(qualifiers.front().text, name);
    if (found) qualifiers = qualifiers.subspan(1);
    return found;
  };
  if (!skip("memory")) skip("temp");
  skip("main");
  return qualifiers.empty();
}

const std::string& catalog_name(const syntax::Path& path) {
  const auto qualifiers = std::span(path.parts).first(path.parts.size() - 1);
  if (is_main_schema(qualifiers)) return path.last();
  const std::string& schema = qualifiers.back().text;
  if (equal_ignoring_case(schema, "information_schema") || equal_ignoring_case(schema, "pg_catalog")) {
    throw Error(ErrorCode::kUnsupported, "{} is not supported", ascii_lower(schema)).at(path.span());
  }
  throw Error(ErrorCode::kUnknownTable, "the schema of {} does not exist", to_sql(path))
      .at(path.span())
      .hint("all tables are in the schema \"main\"");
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
