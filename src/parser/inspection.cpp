// DESCRIBE, SHOW, SUMMARIZE, CALL and the PRAGMAs that return rows. Each is a spelling of SELECT * FROM something.
#include "parser/definition_grammar.h"
#include "parser/sql_text.h"

namespace tiercel::syntax {
namespace {

QueryPtr select_all(Table::Node source, SourceSpan span) {
  Select select;
  select.items.push_back({make_expression(Star{}, span)});
  select.from.push_back(std::make_unique<Table>(std::move(source), span));
  return std::make_unique<Query>(std::move(select), span);
}

bool ends_query(const Parser& parser, std::size_t ahead) {
  return parser.peek(ahead).kind == TokenKind::kEnd || parser.is_any({";", ")"}, ahead);
}

// The table function that lists what the next words ask for, or "".
std::string_view accept_listing(Parser& parser) {
  if (ends_query(parser, 0) || parser.accept({"all", "tables"}) || parser.accept("all")) {
    return "pragma_show_tables_expanded";
  }
  if ((ends_query(parser, 1) || parser.is("from", 1)) && parser.accept("tables")) return "pragma_show_tables";
  if (ends_query(parser, 1) && parser.accept("databases")) return "pragma_show_databases";
  if (ends_query(parser, 1) && parser.accept("schemas")) return "pragma_show_schemas";
  return "";
}

QueryPtr parse_subject(Parser& parser) {
  if (parser.is_any({"(", "values"}) || starts_query(parser)) return parse_query(parser);
  const Path path = parse_path(parser, "a table name or a query");
  return select_all(TableName{path}, path.span());
}

}  // namespace

QueryPtr parse_show(Parser& parser) {
  const Parser::Nesting nesting(parser);
  const std::uint32_t begin = parser.begin();
  parser.advance();
  if (const std::string_view function = accept_listing(parser); !function.empty()) {
    TableCall call{{std::string(function), parser.span_from(begin)}};
    if (function == "pragma_show_tables" && parser.accept("from")) {
      const Path schema = parse_path(parser, "a database or schema name");
      call.arguments.push_back({.value = make_expression(Literal{Value::varchar(to_sql(schema))}, schema.span())});
    }
    return select_all(std::move(call), parser.span_from(begin));
  }
  QueryPtr subject = parse_subject(parser);
  return select_all(TableQuery{.query = std::move(subject), .described = true}, parser.span_from(begin));
}

QueryPtr parse_summarize(Parser& parser) {
  const Parser::Nesting nesting(parser);
  const std::uint32_t begin = parser.begin();
  parser.advance();
  QueryPtr subject = parse_subject(parser);
  return select_all(TableQuery{.query = std::move(subject), .summarized = true}, parser.span_from(begin));
}

QueryPtr parse_call_query(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  Path path = parse_path(parser, "the name of a table function");
  if (!parser.is("(")) parser.fail("the function's arguments");
  TableCall call = parse_table_call(parser, std::move(path.parts.back()));
  return select_all(std::move(call), parser.span_from(begin));
}

QueryPtr parse_pragma_query(Parser& parser) {
  if (!parser.is_any({"table_info", "storage_info", "database_size", "database_list", "show_tables",
                      "show_tables_expanded", "show_databases"})) {
    parser.refuse(fmt::format("PRAGMA {}", parser.peek().text));
  }
  const std::uint32_t begin = parser.begin();
  TableCall call{parser.take_name()};
  call.name.text = "pragma_" + ascii_lower(call.name.text);
  if (parser.is("(") && !parser.accept({"(", ")"})) {
    for (ExpressionPtr& value : parse_parenthesized_expressions(parser)) {
      call.arguments.push_back({.value = std::move(value)});
    }
  }
  return select_all(std::move(call), parser.span_from(begin));
}

}  // namespace tiercel::syntax
