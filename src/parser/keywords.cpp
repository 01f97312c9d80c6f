#include "parser/keywords.h"

#include <algorithm>
#include <span>
#include <vector>

#include "common/ascii.h"
#include "common/error.h"

namespace tiercel::syntax {
namespace {

constexpr std::string_view kReserved[] = {
    "all",        "analyse",      "analyze",     "and",       "any",       "array",    "as",         "asc",
    "asymmetric", "both",         "case",        "cast",      "check",     "collate",  "column",     "constraint",
    "create",     "default",      "deferrable",  "desc",      "describe",  "distinct", "do",         "else",
    "end",        "except",       "false",       "fetch",     "for",       "foreign",  "from",       "group",
    "having",     "in",           "initially",   "intersect", "into",      "lambda",   "lateral",    "leading",
    "limit",      "not",          "null",        "offset",    "on",        "only",     "or",         "order",
    "pivot",      "pivot_longer", "pivot_wider", "placing",   "primary",   "qualify",  "references", "returning",
    "select",     "show",         "some",        "summarize", "symmetric", "table",    "then",       "to",
    "trailing",   "true",         "union",       "unique",    "unpivot",   "using",    "variadic",   "when",
    "where",      "window",       "with",
};

constexpr std::string_view kFunctionOnly[] = {
    "anti",  "asof",   "at",      "authorization", "binary",  "by",      "collation", "concurrently",
    "cross", "freeze", "full",    "glob",          "ilike",   "inner",   "is",        "isnull",
    "join",  "left",   "like",    "natural",       "notnull", "outer",   "overlaps",  "positional",
    "right", "semi",   "similar", "tablesample",   "unpack",  "verbose",
};

// Keywords that are good names, yet DuckDB prints them in quotes.
constexpr std::string_view kUnreserved[] = {
    "action",    "between",    "bigint",      "bit",          "boolean",   "centuries", "century",     "char",
    "character", "coalesce",   "columns",     "comment",      "current",   "data",      "database",    "day",
    "days",      "dec",        "decade",      "decades",      "decimal",   "double",    "enum",        "exists",
    "extract",   "filter",     "first",       "float",        "generated", "grouping",  "grouping_id", "hour",
    "hours",     "if",         "index",       "inout",        "input",     "int",       "integer",     "interval",
    "key",       "label",      "last",        "level",        "location",  "map",       "microsecond", "microseconds",
    "millennia", "millennium", "millisecond", "milliseconds", "minute",    "minutes",   "month",       "months",
    "name",      "names",      "national",    "nchar",        "none",      "nullif",    "numeric",     "out",
    "over",      "overlay",    "partition",   "position",     "precision", "quarter",   "quarters",    "range",
    "real",      "replace",    "row",         "rows",         "sample",    "schema",    "second",      "seconds",
    "sequence",  "setof",      "smallint",    "struct",       "substring", "system",    "text",        "time",
    "timestamp", "treat",      "trim",        "try_cast",     "tuple",     "type",      "user",        "value",
    "values",    "varchar",    "version",     "view",         "week",      "weeks",     "year",        "years",
    "zone",
};

// These continue an expression, so they are aliases only after AS.
constexpr std::string_view kNeedAs[] = {"between", "escape", "filter", "over", "within"};

// Commonest first, since the first of two equally near words is suggested.
constexpr std::string_view kSuggested[] = {
    "select", "from",     "where",      "group", "order",  "by",      "having",    "limit",    "offset",  "join",
    "inner",  "left",     "right",      "full",  "outer",  "cross",   "natural",   "using",    "union",   "intersect",
    "except", "distinct", "between",    "like",  "ilike",  "case",    "when",      "then",     "else",    "end",
    "null",   "nulls",    "first",      "last",  "desc",   "asc",     "exists",    "interval", "create",  "table",
    "view",   "replace",  "insert",     "into",  "values", "default", "drop",      "explain",  "analyze", "reset",
    "set",    "pragma",   "checkpoint", "with",  "and",    "not",     "temporary", "escape",   "filter",
};

static_assert(std::ranges::is_sorted(kReserved) && std::ranges::is_sorted(kFunctionOnly) &&
              std::ranges::is_sorted(kUnreserved) && std::ranges::is_sorted(kNeedAs));

bool contains(std::span<const std::string_view> sorted, std::string_view word) {
  char lower[16];
  if (word.size() > sizeof(lower)) return false;
  std::ranges::transform(word, lower, [](char c) { return ascii_lower(c); });
  return std::ranges::binary_search(sorted, std::string_view(lower, word.size()));
}

}  // namespace

WordClass classify_word(std::string_view word) {
  if (contains(kReserved, word)) return WordClass::kReserved;
  return contains(kFunctionOnly, word) ? WordClass::kFunctionOnly : WordClass::kName;
}

bool is_keyword(std::string_view word) {
  return classify_word(word) != WordClass::kName || contains(kUnreserved, word);
}

bool alias_needs_as(std::string_view word) { return contains(kNeedAs, word); }

std::string misspelt_keyword(std::string_view word) {
  if (word.size() < 3 || is_keyword(word)) return {};
  std::string keyword = closest_name(word, std::vector<std::string>(std::begin(kSuggested), std::end(kSuggested)));
  return equal_ignoring_case(keyword, word) ? std::string() : upper_case(keyword);
}

std::string upper_case(std::string_view word) {
  std::string result(word);
  for (char& c : result) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return result;
}

}  // namespace tiercel::syntax
