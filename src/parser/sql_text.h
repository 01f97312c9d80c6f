// Syntax trees back to text, spelt as DuckDB spells them: this text is the name of a result column without an alias.
#pragma once

#include <string>

#include "parser/syntax.h"

namespace tiercel::syntax {

std::string to_sql(const Expression& expression);
std::string to_sql(const Path& path);
// In double quotes if it needs them.
std::string name_to_sql(std::string_view name);
std::string in_quotes(std::string_view text, char quote);

}  // namespace tiercel::syntax
