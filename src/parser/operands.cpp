// What operators apply to: literals, parameters, names, stars, CASE, casts and parentheses.
#include <algorithm>

#include "common/keywords.h"
#include "parser/grammar.h"
#include "parser/literals.h"

namespace tiercel::syntax {
namespace {

constexpr std::size_t kMaxParameters = 65'535;

ExpressionPtr parse_literal(Parser& parser) {
  const SourceSpan span = parser.span();
  const Token token = parser.peek();
  if (token.kind == TokenKind::kString) {
    Value text = Value::varchar(parser.take_string());
    return make_expression(Literal{std::move(text)}, parser.span_from(span.begin));
  }
  parser.advance();
  try {
    if (token.kind == TokenKind::kHexString)
      return make_expression(Literal{Value::blob(hex_string_bytes(token.text))}, span);
    return make_expression(Literal{number_value(token.text), std::string(token.text)}, span);
  } catch (Error& error) {
    error.at(span);
    throw;
  }
}

// Zero unless the digits are a number from 1 to `max`.
std::size_t ordinal(std::string_view digits, std::size_t max) {
  if (digits.size() > 18) return 0;
  const Value value = number_value(digits);
  return value.type().is_integer() && value.as_integral() <= max ? static_cast<std::size_t>(value.as_integral()) : 0;
}

bool is_numbered(std::string_view name) { return name.empty() || (name.front() >= '0' && name.front() <= '9'); }

ExpressionPtr parse_parameter(Parser& parser) {
  std::vector<std::string>& names = parser.parameter_names;
  const std::string name = ascii_lower(parser.peek().text.substr(1));
  if (!names.empty() && is_numbered(names.front()) != is_numbered(name)) {
    parser.refuse("mixing named and positional parameters");
  }
  std::size_t number = names.size() + 1;
  if (!is_numbered(name)) {
    number = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin()) + 1;
  } else if (!name.empty()) {
    number = ordinal(name, kMaxParameters);
  }
  const SourceSpan span = parser.span();
  if (number == 0 || number > kMaxParameters) {
    throw Error(ErrorCode::kLimitExceeded, "parameters are numbered from 1 to {}", kMaxParameters).at(span);
  }
  while (names.size() < number) names.push_back(is_numbered(name) ? std::to_string(names.size() + 1) : name);
  parser.advance();
  return make_expression(Parameter{number - 1, names[number - 1]}, span);
}

ExpressionPtr parse_column_position(Parser& parser, std::uint32_t begin) {
  const std::size_t number = parser.peek().kind == TokenKind::kNumber ? ordinal(parser.peek().text, UINT32_MAX) : 0;
  if (number == 0) parser.fail("a column number, from 1");
  parser.advance();
  return make_expression(ColumnPosition{number}, parser.span_from(begin));
}

// The parentheses may be left out around a single item.
void parse_star_clause(Parser& parser, std::string_view keyword, FunctionRef<void()> parse_item) {
  if (!parser.accept(keyword)) return;
  if (!parser.is("(")) return parse_item();
  parse_parenthesized_list(parser, parse_item);
}

// From after the star on.
ExpressionPtr parse_star(Parser& parser, Path table, std::uint32_t begin) {
  Star star{.table = std::move(table)};
  parse_star_clause(parser, "exclude", [&] { star.excluded.push_back(parse_path(parser, "a column name")); });
  parse_star_clause(parser, "replace", [&] {
    ExpressionPtr expression = parse_expression(parser);
    parser.expect("as");
    star.replaced.push_back({parser.expect_label("a column name"), std::move(expression)});
  });
  parse_star_clause(parser, "rename", [&] {
    Path column = parse_path(parser, "a column name");
    parser.expect("as");
    star.renamed.push_back({std::move(column), parser.expect_label("a column name")});
  });
  parser.refuse_any({"columns"});
  if (parser.is_any({"like", "ilike"}, parser.is("not") ? 1 : 0)) parser.refuse("choosing columns with * LIKE");
  return make_expression(std::move(star), parser.span_from(begin));
}

ExpressionPtr parse_case(Parser& parser, std::uint32_t begin) {
  ExpressionList arguments;
  const bool has_operand = !parser.is("when");
  if (has_operand) arguments.push_back(parse_expression(parser));
  parser.expect("when");
  do {
    arguments.push_back(parse_expression(parser));
    parser.expect("then");
    arguments.push_back(parse_expression(parser));
  } while (parser.accept("when"));
  arguments.push_back(parser.accept("else") ? parse_expression(parser) : make_expression(Literal{}, parser.span()));
  parser.expect("end");
  return make_expression(Case{has_operand}, parser.span_from(begin), std::move(arguments));
}

ExpressionPtr parse_cast(Parser& parser, bool is_try, std::uint32_t begin) {
  ExpressionPtr argument = parse_expression(parser);
  parser.expect("as");
  TypeName target = parse_type(parser);
  parser.expect(")");
  return make_expression(Cast{std::move(target), is_try}, parser.span_from(begin), list_of(std::move(argument)));
}

// DATE '2024-01-01'
ExpressionPtr parse_typed_literal(Parser& parser, std::uint32_t begin) {
  TypeName target = parser.accept("n") ? TypeName{TypeId::kVarchar, "VARCHAR"} : parse_type(parser);
  if (parser.peek().kind != TokenKind::kString) parser.fail("a string");
  ExpressionPtr text = parse_literal(parser);
  return make_expression(Cast{std::move(target)}, parser.span_from(begin), list_of(std::move(text)));
}

bool starts_typed_literal(const Parser& parser) {
  if (parser.peek(1).kind == TokenKind::kString) return parser.is_name();
  return parser.is_any({"timestamp", "time"}) && parser.is_any({"with", "without"}, 1) && parser.is("time", 2);
}

ExpressionPtr parse_subquery(Parser& parser, Subquery::Kind kind, std::uint32_t begin) {
  QueryPtr query = parse_parenthesized_query(parser);
  return make_expression(Subquery{.kind = kind, .query = std::move(query)}, parser.span_from(begin));
}

ExpressionPtr parse_parentheses(Parser& parser, std::uint32_t begin) {
  if (starts_query(parser, 1)) return parse_subquery(parser, Subquery::Kind::kScalar, begin);
  ExpressionList list = parse_parenthesized_expressions(parser);
  if (list.size() > 1) return make_call_expression("row", parser.span_from(begin), std::move(list));
  list.front()->span = parser.span_from(begin);
  return std::move(list.front());
}

// A column, table.*, or a call, which may be main.f(x) or x.f(y).
ExpressionPtr parse_named(Parser& parser, std::uint32_t begin) {
  Path path;
  path.parts.push_back(parser.take_name());
  while (!parser.is("(") && parser.accept(".")) {
    if (parser.accept("*")) return parse_star(parser, std::move(path), begin);
    path.parts.push_back(parser.expect_label("a column name"));
  }
  if (!parser.is("(")) return make_expression(ColumnName{std::move(path)}, parser.span_from(begin));

  Name function = std::move(path.parts.back());
  path.parts.pop_back();
  if (path.parts.empty() || equal_ignoring_case(path.last(), "main") ||
      equal_ignoring_case(path.last(), "pg_catalog")) {
    return parse_call(parser, std::move(function), nullptr, begin);
  }
  const SourceSpan span = path.span();
  return parse_call(parser, std::move(function), make_expression(ColumnName{std::move(path)}, span), begin);
}

ExpressionPtr parse_word(Parser& parser, std::uint32_t begin) {
  if (parser.accept("null")) return make_expression(Literal{}, parser.span_from(begin));
  if (parser.accept("true")) return make_expression(Literal{Value::boolean(true)}, parser.span_from(begin));
  if (parser.accept("false")) return make_expression(Literal{Value::boolean(false)}, parser.span_from(begin));
  if (parser.accept("default")) return make_expression(Default{}, parser.span_from(begin));
  if (parser.accept("case")) return parse_case(parser, begin);
  if (parser.accept({"cast", "("})) return parse_cast(parser, false, begin);
  if (parser.accept({"try_cast", "("})) return parse_cast(parser, true, begin);
  if (parser.is("(", 1) && parser.accept("exists")) return parse_subquery(parser, Subquery::Kind::kExists, begin);
  if (parser.is("interval")) {
    const TokenKind next = parser.peek(1).kind;
    if (next == TokenKind::kString || next == TokenKind::kNumber || next == TokenKind::kParameter ||
        parser.is("(", 1)) {
      return parse_interval_literal(parser);
    }
  }
  if (ExpressionPtr call = parse_keyword_call(parser)) return call;
  if (starts_typed_literal(parser)) return parse_typed_literal(parser, begin);

  const WordClass word_class = classify_word(parser.peek().text);
  if (word_class == WordClass::kReserved || (word_class == WordClass::kFunctionOnly && !parser.is("(", 1))) {
    parser.fail("an expression");
  }
  return parse_named(parser, begin);
}

// x[i], x[first:last] or x[first:last:step]. The symbol has a ? for each number that is given.
ExpressionPtr parse_subscript(Parser& parser, ExpressionPtr operand) {
  constexpr std::string_view kSlices[] = {"[:]", "[?:]", "[:?]", "[?:?]", "[::?]", "[?::?]", "[:?:?]", "[?:?:?]"};
  const std::uint32_t begin = operand->span.begin;
  ExpressionList arguments = list_of(std::move(operand));
  const auto parse_if = [&](bool is_given) -> std::size_t {
    if (is_given) arguments.push_back(parse_expression(parser));
    return is_given ? 1 : 0;
  };
  std::size_t given = parse_if(!parser.is(":"));
  const bool is_slice = parser.accept(":");
  if (is_slice) {
    const bool runs_to_end = parser.is(":", 1) && parser.accept("-");
    given += 2 * parse_if(!runs_to_end && !parser.is_any({"]", ":"}));
    given += 4 * parse_if(parser.accept(":") && !parser.is("]"));
  }
  parser.expect("]");
  return make_expression(Operator{is_slice ? kSlices[given] : "[?]"}, parser.span_from(begin), std::move(arguments));
}

ExpressionPtr parse_suffix(Parser& parser, ExpressionPtr operand) {
  const std::uint32_t begin = operand->span.begin;
  if (parser.accept("::")) {
    TypeName target = parse_type(parser);
    return make_expression(Cast{std::move(target)}, parser.span_from(begin), list_of(std::move(operand)));
  }
  if (parser.accept("[")) return parse_subscript(parser, std::move(operand));
  parser.expect(".");
  Name name = parser.expect_label("a field or function name");
  if (parser.is("(")) return parse_call(parser, std::move(name), std::move(operand), begin);
  return make_expression(FieldAccess{std::move(name)}, parser.span_from(begin), list_of(std::move(operand)));
}

}  // namespace

ExpressionPtr parse_primary(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  if (starts_nested_literal(parser)) return parse_nested_literal(parser);
  switch (parser.peek().kind) {
    case TokenKind::kNumber:
    case TokenKind::kString:
    case TokenKind::kHexString:
      return parse_literal(parser);
    case TokenKind::kParameter:
      return parse_parameter(parser);
    case TokenKind::kQuotedName:
      return parse_named(parser, begin);
    case TokenKind::kWord:
      return parse_word(parser, begin);
    default:
      break;
  }
  if (parser.is("(")) return parse_parentheses(parser, begin);
  if (parser.accept("*")) return parse_star(parser, {}, begin);
  if (parser.accept("#")) return parse_column_position(parser, begin);
  parser.fail("an expression");
}

ExpressionPtr parse_operand(Parser& parser) {
  ExpressionPtr operand = parse_primary(parser);
  while (parser.is("::") || parser.is(".") || parser.is("[")) {
    parser.push_down();
    operand = parse_suffix(parser, std::move(operand));
  }
  return operand;
}

}  // namespace tiercel::syntax
