#include "parser/grammar.h"

namespace tiercel::syntax {

void parse_parenthesized_list(Parser& parser, FunctionRef<void()> parse_item) {
  parser.expect("(");
  do {
    parse_item();
  } while (parser.accept(",") && !parser.is(")"));
  parser.expect(")");
}

std::vector<Name> parse_column_names(Parser& parser) {
  std::vector<Name> names;
  parse_parenthesized_list(parser, [&] { names.push_back(parser.expect_name("a column name")); });
  return names;
}

Path parse_path(Parser& parser, std::string_view what) {
  Path path;
  path.parts.push_back(parser.expect_name(what));
  while (parser.accept(".")) path.parts.push_back(parser.expect_label(what));
  return path;
}

Name parse_prefix_alias(Parser& parser) {
  if (!parser.is(":", 1)) return {};
  Name alias = parser.expect_name("a name");
  parser.expect(":");
  return alias;
}

ExpressionPtr make_expression(Expression::Node node, SourceSpan span, ExpressionList arguments) {
  return std::make_unique<Expression>(std::move(node), std::move(arguments), span);
}

ExpressionPtr make_call_expression(std::string name, SourceSpan span, ExpressionList arguments) {
  return make_expression(Call{.name = {std::move(name), span}}, span, std::move(arguments));
}

ExpressionPtr make_cast_expression(Type type, ExpressionPtr argument) {
  const SourceSpan span = argument->span;
  return make_expression(Cast{.target = {type, type.name()}}, span, list_of(std::move(argument)));
}

}  // namespace tiercel::syntax
