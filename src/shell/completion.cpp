#include "shell/completion.h"

#include <algorithm>
#include <cctype>

namespace tiercel::shell {
namespace {

// $1 is the start of a name, and $2 says whether it follows a quote.
constexpr std::string_view kNamesQuery = R"sql(
  WITH objects(name) AS (
    SELECT schema_name FROM duckdb_schemas() UNION ALL SELECT table_name FROM duckdb_tables() UNION ALL
    SELECT view_name FROM duckdb_views() UNION ALL SELECT column_name FROM duckdb_columns()),
  names(name, spelling) AS (
    SELECT name, CASE WHEN NOT $2 AND regexp_full_match(name, '[\pL_][\pL0-9_]*') AND lower(name) NOT IN
                          (SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category != 'unreserved')
                 THEN name ELSE '"' || replace(name, '"', '""') || '"' END FROM objects
    UNION ALL
    SELECT word, CASE WHEN $1 = lower($1) THEN word ELSE upper(word) END
    FROM (SELECT keyword_name FROM duckdb_keywords() UNION ALL SELECT function_name FROM duckdb_functions()) t(word)
    WHERE NOT $2)
  SELECT DISTINCT spelling FROM names
  WHERE starts_with(lower(name), lower($1)) AND NOT regexp_matches(name, '\pC') ORDER BY 1)sql";

bool is_in_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || std::isalnum(byte) != 0 || c == '_';
}

}  // namespace

std::string_view last_word(std::string_view text) {
  if (std::ranges::count(text, '"') % 2 == 1) return text.substr(text.rfind('"'));
  std::size_t begin = text.size();
  while (begin > 0 && is_in_word(text[begin - 1])) --begin;
  return begin == 1 && text[0] == '.' ? text : text.substr(begin);
}

std::vector<std::string> complete_name(Connection& connection, std::string_view word) {
  const bool is_quoted = word.starts_with('"');
  std::vector<std::string> names;
  for (const Row row : connection.query(kNamesQuery, word.substr(is_quoted ? 1 : 0), is_quoted)) {
    names.push_back(row.get<std::string>(0));
  }
  return names;
}

}  // namespace tiercel::shell
