// SQL text to syntax trees, in DuckDB's dialect. Bad text throws an Error whose span is a position in that text.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

namespace tiercel {

namespace syntax {
struct Statement;
}

// How deeply expressions, subqueries and joins may nest. Lists (AND, OR, IN, VALUES, UNION ALL) may have any length.
inline constexpr int kMaxNestingDepth = 1000;

// One parsed statement. It never changes and does not refer to the text, so it can be bound many times, on any thread.
struct Statement {
  std::shared_ptr<const syntax::Statement> tree;
  SourceSpan span;  // Without the semicolon.
  // One for each parameter, in the order in which the binder takes their values. `?` and `$1` are called "1", "2", and
  // so on; `$name` is called "name", in lower case.
  std::vector<std::string> parameter_names;
};

// Empty statements are left out.
std::vector<Statement> parse(std::string_view sql);

struct ScriptPieces {
  // Each statement that a semicolon ends, from its first token up to that semicolon. Empty ones are left out.
  std::vector<std::string_view> complete;
  // What follows the last of them, from its first token. Empty if that is only white space and closed comments.
  std::string_view rest;
};

// Cuts a script at the semicolons outside strings, quoted names and comments. It accepts any bytes.
ScriptPieces split_script(std::string_view script);

}  // namespace tiercel
