// The rules of the grammar for definitions, control, and looking at the catalog. See grammar.h.
#pragma once

#include "parser/control_syntax.h"
#include "parser/definition_syntax.h"
#include "parser/grammar.h"

namespace tiercel::syntax {

// definitions.cpp
// CREATE, ALTER or DROP, if one comes next.
std::optional<Definition> accept_definition(Parser& parser);

// table_definitions.cpp
// The catalog keeps views, defaults and checks as text, which outlives the values of parameters.
void refuse_parameters(const Parser& parser, SourceSpan span, std::string_view place);
// From the "(" on.
void parse_table_elements(Parser& parser, CreateTable& create);
// The keys of SORTED BY, or none if that does not come next.
std::vector<StoredSortKey> accept_sorted_by(Parser& parser);
// What follows the name in ALTER TABLE.
Alter::Action parse_table_alteration(Parser& parser);

// control.cpp
std::optional<Control> accept_control(Parser& parser);

// secrets.cpp
std::optional<Control> accept_secret(Parser& parser);

// inspection.cpp
// Each makes a query of a table function.
// From the word DESCRIBE, DESC or SHOW on.
QueryPtr parse_show(Parser& parser);
// From the word SUMMARIZE on, and after the word CALL.
QueryPtr parse_summarize(Parser& parser);
QueryPtr parse_call_query(Parser& parser);
// From the name of a PRAGMA that returns rows on.
QueryPtr parse_pragma_query(Parser& parser);

}  // namespace tiercel::syntax
