// Syntax trees back to text, spelt as DuckDB spells them: this text is the name of a result column without an alias.
#pragma once

#include <string>

#include "common/keywords.h"
#include "parser/syntax.h"

namespace tiercel::syntax {

std::string to_sql(const Expression& expression);
std::string to_sql(const Path& path);

}  // namespace tiercel::syntax
