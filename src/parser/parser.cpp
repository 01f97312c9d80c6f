#include "parser/parser.h"

#include "parser/grammar.h"
#include "parser/statement.h"

namespace tiercel {

std::vector<Statement> parse(std::string_view sql) {
  syntax::Parser parser(sql);
  std::vector<Statement> statements;
  while (!parser.at_end()) {
    if (parser.accept(";")) continue;
    const std::uint32_t begin = parser.begin();
    auto tree = std::make_shared<const syntax::Statement>(syntax::parse_statement(parser));
    if (!parser.at_end() && !parser.is(";")) parser.fail("the end of the statement");
    statements.push_back({std::move(tree), parser.span_from(begin), std::exchange(parser.parameter_names, {})});
    parser.common_tables.clear();
  }
  return statements;
}

ScriptPieces split_script(std::string_view script) {
  ScriptPieces pieces;
  syntax::Lexer lexer(script);
  const char* begin = nullptr;
  for (syntax::Token token = lexer.next(); token.kind != syntax::TokenKind::kEnd; token = lexer.next()) {
    if (token.text != ";") {
      if (!begin) begin = token.text.data();
    } else if (begin) {
      pieces.complete.emplace_back(std::exchange(begin, nullptr), token.text.data());
    }
  }
  if (begin) pieces.rest = {begin, script.data() + script.size()};
  return pieces;
}

syntax::QueryPtr syntax::parse_query_text(std::string_view sql) {
  Parser parser(sql);
  QueryPtr query = parse_query(parser);
  if (!parser.at_end()) parser.fail("the end of the query");
  return query;
}

syntax::ExpressionPtr syntax::parse_expression_text(std::string_view sql) {
  Parser parser(sql);
  ExpressionPtr expression = parse_expression(parser);
  if (!parser.at_end()) parser.fail("the end of the expression");
  return expression;
}

}  // namespace tiercel
