#include "parser/copy.h"

#include "parser/statement.h"

namespace tiercel::syntax {
namespace {

ExpressionPtr text_literal(std::string text, SourceSpan span) {
  return make_expression(Literal{Value::varchar(std::move(text))}, span);
}

ExpressionPtr parse_path_of_file(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  for (const std::string_view stream : {"stdin", "stdout"}) {
    if (parser.accept(stream)) return text_literal(fmt::format("/dev/{}", stream), parser.span_from(begin));
  }
  if (parser.is("program") && parser.peek(1).kind == TokenKind::kString) parser.refuse("COPY with PROGRAM");
  if (!parser.is_name()) return parse_primary(parser);
  std::string text;
  for (const Name& part : parse_path(parser, "the path of a file").parts) text += (text.empty() ? "" : ".") + part.text;
  return text_literal(std::move(text), parser.span_from(begin));
}

// A lone word stands for its own text, even a reserved one.
ExpressionPtr parse_option_value(Parser& parser) {
  const SourceSpan span = parser.span();
  if (parser.accept("*")) return text_literal("*", span);
  if (parser.is_label() && parser.is_any({",", ")"}, 1) && !parser.is_any({"true", "false", "null"})) {
    return text_literal(parser.take_name().text, span);
  }
  return parse_expression(parser);
}

CopyOption parse_option(Parser& parser) {
  CopyOption option{parser.expect_label("an option")};
  option.name.text = ascii_lower(option.name.text);
  if (parser.is("(") && parser.is_any({",", ")"}, parser.after_parentheses(0))) {
    option.is_list = true;
    parse_parenthesized_list(parser, [&] { option.values.push_back(parse_option_value(parser)); });
  } else if (!parser.is_any({",", ")"})) {
    option.values.push_back(parse_option_value(parser));
  }
  return option;
}

// PostgreSQL's first syntax, without parentheses or commas: DELIMITER '|' CSV HEADER.
std::optional<CopyOption> accept_old_option(Parser& parser) {
  const SourceSpan span = parser.span();
  if (parser.is_any({"csv", "binary"})) {
    return CopyOption{{"format", span}, list_of(text_literal(parser.take_name().text, span))};
  }
  if (parser.accept("header")) return CopyOption{{"header", span}};
  if (parser.is_any({"delimiter", "null", "quote", "escape", "encoding"})) {
    CopyOption option{{ascii_lower(parser.take_name().text), span}};
    parser.accept("as");
    option.values.push_back(parse_primary(parser));
    return option;
  }
  const std::string_view name = parser.accept({"force", "quote"})         ? "force_quote"
                                : parser.accept({"force", "not", "null"}) ? "force_not_null"
                                : parser.accept({"force", "null"})        ? "force_null"
                                : parser.accept({"partition", "by"})      ? "partition_by"
                                                                          : "";
  if (name.empty()) return std::nullopt;
  CopyOption option{{std::string(name), span}};
  option.is_list = !parser.accept("*");
  do {
    option.values.push_back(text_literal(option.is_list ? parser.expect_name("a column").text : "*", span));
  } while (option.is_list && parser.accept(","));
  return option;
}

CopyFile parse_file(Parser& parser) {
  CopyFile file{parse_path_of_file(parser)};
  parser.accept("with");
  if (parser.is("(")) {
    parse_parenthesized_list(parser, [&] { file.options.push_back(parse_option(parser)); });
  } else {
    while (std::optional<CopyOption> option = accept_old_option(parser)) file.options.push_back(std::move(*option));
  }
  return file;
}

QueryPtr select_columns(Path table, const std::vector<Name>& columns) {
  const SourceSpan span = table.span();
  Select select;
  for (const Name& column : columns) select.items.push_back({make_expression(ColumnName{{{column}}}, column.span)});
  if (columns.empty()) select.items.push_back({make_expression(Star{}, span)});
  select.from.push_back(std::make_unique<Table>(TableName{std::move(table)}, span));
  return std::make_unique<Query>(std::move(select), span);
}

}  // namespace

Statement parse_copy(Parser& parser) {
  if (parser.is("(")) {
    QueryPtr query = parse_parenthesized_query(parser);
    parser.expect("to");
    return {CopyTo{std::move(query), parse_file(parser)}};
  }
  Path table = parser.peek().kind == TokenKind::kString ? Path{{parser.take_name()}}
                                                        : parse_path(parser, "a table, or a query in parentheses");
  std::vector<Name> columns = parser.is("(") ? parse_column_names(parser) : std::vector<Name>{};
  if (parser.accept("from")) return {CopyFrom{std::move(table), std::move(columns), parse_file(parser)}};
  if (!parser.accept("to")) parser.fail("TO or FROM");
  return {CopyTo{select_columns(std::move(table), columns), parse_file(parser)}};
}

}  // namespace tiercel::syntax
