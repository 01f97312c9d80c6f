// Lists, comprehensions, structs, maps and lambdas, each reduced to the call that DuckDB reduces it to.
#include "parser/grammar.h"

namespace tiercel::syntax {
namespace {

ExpressionPtr make_struct(std::vector<std::string> names, SourceSpan span, ExpressionList values) {
  return make_expression(Call{.name = {"struct_pack", span}, .argument_names = std::move(names)}, span,
                         std::move(values));
}

ExpressionPtr apply(std::string function, ExpressionPtr list, std::vector<Name> parameters, ExpressionPtr body,
                    SourceSpan span) {
  ExpressionPtr lambda = make_expression(Lambda{std::move(parameters)}, span, list_of(std::move(body)));
  return make_call_expression(std::move(function), span, list_of(std::move(list), std::move(lambda)));
}

std::vector<Name> parse_parameters(Parser& parser) {
  std::vector<Name> parameters;
  do {
    parameters.push_back(parser.expect_name("a parameter name"));
  } while (parser.accept(","));
  return parameters;
}

// [result FOR x[, position] IN list [IF condition]], from after FOR on.
ExpressionPtr parse_comprehension(Parser& parser, ExpressionPtr result, std::uint32_t begin) {
  const std::vector<Name> parameters = parse_parameters(parser);
  parser.expect("in");
  ExpressionPtr list = parse_expression(parser);
  ExpressionPtr condition = parser.accept("if") ? parse_expression(parser) : nullptr;
  parser.expect("]");
  const SourceSpan span = parser.span_from(begin);
  if (condition && parameters.size() == 1)
    list = apply("list_filter", std::move(list), parameters, std::move(condition), span);
  if (!condition) return apply("list_apply", std::move(list), parameters, std::move(result), span);

  // The positions are those before filtering, so each result travels with its condition.
  const Name pair = {"pair", span};
  const auto field = [&](std::string name) {
    return make_expression(ColumnName{{{pair, {std::move(name), span}}}}, span);
  };
  ExpressionPtr pairs = make_struct({"kept", "result"}, span, list_of(std::move(condition), std::move(result)));
  list = apply("list_apply", std::move(list), parameters, std::move(pairs), span);
  list = apply("list_filter", std::move(list), {pair}, field("kept"), span);
  return apply("list_apply", std::move(list), {pair}, field("result"), span);
}

ExpressionPtr parse_list(Parser& parser, std::uint32_t begin) {
  ExpressionList elements;
  while (!parser.is("]")) {
    elements.push_back(parse_expression(parser));
    if (elements.size() == 1 && parser.accept("for")) return parse_comprehension(parser, std::move(elements[0]), begin);
    if (!parser.accept(",")) break;
  }
  parser.expect("]");
  return make_call_expression("list_value", parser.span_from(begin), std::move(elements));
}

// key: value, ... }
ExpressionList parse_entries(Parser& parser, FunctionRef<void()> parse_key) {
  ExpressionList values;
  while (!parser.is("}")) {
    parse_key();
    parser.expect(":");
    values.push_back(parse_expression(parser));
    if (!parser.accept(",")) break;
  }
  parser.expect("}");
  return values;
}

ExpressionPtr parse_struct(Parser& parser, std::uint32_t begin) {
  std::vector<std::string> names;
  ExpressionList values = parse_entries(parser, [&] {
    names.push_back(parser.peek().kind == TokenKind::kString ? parser.take_string()
                                                             : parser.expect_label("a field name").text);
  });
  return make_struct(std::move(names), parser.span_from(begin), std::move(values));
}

ExpressionPtr parse_map(Parser& parser, std::uint32_t begin) {
  ExpressionList keys;
  ExpressionList values = parse_entries(parser, [&] { keys.push_back(parse_expression(parser)); });
  const SourceSpan span = parser.span_from(begin);
  return make_call_expression("map", span,
                              list_of(make_call_expression("list_value", span, std::move(keys)),
                                      make_call_expression("list_value", span, std::move(values))));
}

}  // namespace

bool starts_nested_literal(const Parser& parser) {
  if (parser.peek().kind != TokenKind::kWord) return parser.is("[") || parser.is("{");
  return parser.is("array") || (parser.is("map") && parser.is("{", 1)) || parser.is("lambda");
}

ExpressionPtr parse_nested_literal(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  if (parser.accept("[") || parser.accept({"array", "["})) return parse_list(parser, begin);
  if (parser.accept("{")) return parse_struct(parser, begin);
  if (parser.accept({"map", "{"})) return parse_map(parser, begin);
  if (parser.accept("array")) {
    QueryPtr query = parse_parenthesized_query(parser);
    return make_expression(Subquery{.kind = Subquery::Kind::kArray, .query = std::move(query)},
                           parser.span_from(begin));
  }
  parser.expect("lambda");
  std::vector<Name> parameters = parse_parameters(parser);
  parser.expect(":");
  ExpressionPtr body = parse_expression(parser);
  return make_expression(Lambda{std::move(parameters)}, parser.span_from(begin), list_of(std::move(body)));
}

}  // namespace tiercel::syntax
