#include "common/keywords.h"

#include <algorithm>
#include <span>
#include <vector>

#include "common/ascii.h"
#include "common/error.h"
#include "common/keyword_list.h"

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
    "abort",        "absolute",    "access",       "action",       "add",           "admin",       "after",
    "aggregate",    "also",        "alter",        "always",       "approx",        "assertion",   "assignment",
    "attach",       "attribute",   "backward",     "before",       "begin",         "between",     "bigint",
    "bit",          "boolean",     "cache",        "call",         "called",        "cascade",     "cascaded",
    "catalog",      "centuries",   "century",      "chain",        "char",          "character",   "characteristics",
    "checkpoint",   "class",       "close",        "cluster",      "coalesce",      "columns",     "comment",
    "comments",     "commit",      "committed",    "compression",  "configuration", "conflict",    "connect",
    "connection",   "constraints", "content",      "continue",     "conversion",    "copy",        "cost",
    "csv",          "cube",        "current",      "cursor",       "cycle",         "data",        "database",
    "day",          "days",        "deallocate",   "dec",          "decade",        "decades",     "decimal",
    "declare",      "defaults",    "deferred",     "definer",      "delete",        "delimiter",   "delimiters",
    "depends",      "destroy",     "detach",       "dictionary",   "disable",       "discard",     "disconnect",
    "distance",     "document",    "domain",       "double",       "drop",          "each",        "enable",
    "encoding",     "encrypted",   "enum",         "error",        "escape",        "event",       "exact",
    "exclude",      "excluding",   "exclusive",    "execute",      "exists",        "explain",     "export",
    "export_state", "extension",   "extensions",   "external",     "extract",       "family",      "filter",
    "first",        "float",       "following",    "force",        "forward",       "function",    "functions",
    "generated",    "global",      "grant",        "granted",      "grouping",      "grouping_id", "groups",
    "handler",      "header",      "hold",         "hour",         "hours",         "identity",    "if",
    "ignore",       "immediate",   "immutable",    "implicit",     "import",        "include",     "including",
    "increment",    "index",       "indexes",      "inherit",      "inherits",      "inline",      "inout",
    "input",        "insensitive", "insert",       "install",      "instead",       "int",         "integer",
    "interval",     "invoker",     "isolation",    "json",         "key",           "label",       "language",
    "large",        "last",        "leakproof",    "level",        "listen",        "load",        "local",
    "location",     "lock",        "locked",       "logged",       "macro",         "map",         "mapping",
    "match",        "matched",     "materialized", "maxvalue",     "merge",         "method",      "microsecond",
    "microseconds", "millennia",   "millennium",   "millisecond",  "milliseconds",  "minute",      "minutes",
    "minvalue",     "mode",        "month",        "months",       "move",          "name",        "names",
    "national",     "nchar",       "nearest",      "new",          "next",          "no",          "none",
    "nothing",      "notify",      "nowait",       "nullif",       "nulls",         "numeric",     "object",
    "of",           "off",         "oids",         "old",          "operator",      "option",      "options",
    "ordinality",   "others",      "out",          "over",         "overlay",       "overriding",  "owned",
    "owner",        "parallel",    "parser",       "partial",      "partition",     "partitioned", "passing",
    "password",     "percent",     "persistent",   "plans",        "policy",        "position",    "pragma",
    "preceding",    "precision",   "prepare",      "prepared",     "preserve",      "prior",       "privileges",
    "procedural",   "procedure",   "program",      "publication",  "quarter",       "quarters",    "quote",
    "range",        "read",        "real",         "reassign",     "recheck",       "recursive",   "ref",
    "referencing",  "refresh",     "register",     "reindex",      "relative",      "release",     "rename",
    "repeatable",   "replace",     "replica",      "reset",        "resource",      "resources",   "respect",
    "restart",      "restrict",    "returns",      "revoke",       "role",          "rollback",    "rollup",
    "row",          "rows",        "rule",         "sample",       "savepoint",     "schema",      "schemas",
    "scope",        "scroll",      "search",       "second",       "seconds",       "secret",      "secure",
    "security",     "sequence",    "sequences",    "serializable", "server",        "session",     "set",
    "setof",        "sets",        "share",        "similarity",   "simple",        "skip",        "smallint",
    "snapshot",     "sorted",      "source",       "sql",          "stable",        "standalone",  "start",
    "statement",    "statistics",  "stdin",        "stdout",       "storage",       "stored",      "strict",
    "strip",        "struct",      "subscription", "substring",    "sysid",         "system",      "tables",
    "tablespace",   "target",      "temp",         "template",     "temporary",     "text",        "ties",
    "time",         "timestamp",   "transaction",  "transform",    "treat",         "trigger",     "trim",
    "truncate",     "trusted",     "try_cast",     "tuple",        "type",          "types",       "unbounded",
    "uncommitted",  "unencrypted", "unknown",      "unlisten",     "unlogged",      "until",       "update",
    "use",          "user",        "vacuum",       "valid",        "validate",      "validator",   "value",
    "values",       "varchar",     "variable",     "varying",      "version",       "view",        "views",
    "virtual",      "volatile",    "week",         "weeks",        "whitespace",    "within",      "without",
    "work",         "wrapper",     "write",        "year",         "years",         "yes",         "zone"};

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

bool needs_quotes(std::string_view name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_plain = [&](char c) {
    return (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || c == '_' || is_digit(c);
  };
  return name.empty() || is_digit(name.front()) || !std::ranges::all_of(name, is_plain) || is_keyword(name);
}

}  // namespace

WordClass classify_word(std::string_view word) {
  if (contains(kReserved, word)) return WordClass::kReserved;
  return contains(kFunctionOnly, word) ? WordClass::kFunctionOnly : WordClass::kName;
}

bool is_keyword(std::string_view word) {
  return classify_word(word) != WordClass::kName || contains(kUnreserved, word);
}

std::vector<std::string_view> all_keywords() {
  std::vector<std::string_view> words;
  for (const std::string_view word : kReserved) words.push_back(word);
  for (const std::string_view word : kFunctionOnly) words.push_back(word);
  for (const std::string_view word : kUnreserved) words.push_back(word);
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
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

std::string name_to_sql(std::string_view name) { return needs_quotes(name) ? in_quotes(name, '"') : std::string(name); }

std::string in_quotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

}  // namespace tiercel::syntax
