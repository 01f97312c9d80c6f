// Operators, by precedence climbing.
#include <algorithm>

#include "parser/grammar.h"
#include "parser/literals.h"

namespace tiercel::syntax {
namespace {

struct InfixOperator {
  std::string_view token;
  Precedence precedence;
  std::string_view symbol = token;  // What the tree calls it.
  std::string_view opposite = {};   // Of a comparison or a pattern match.
};

constexpr InfixOperator kInfixOperators[] = {
    {"=", Precedence::kComparison, "=", "!="},
    {"==", Precedence::kComparison, "=", "!="},
    {"<>", Precedence::kComparison, "!=", "="},
    {"!=", Precedence::kComparison, "!=", "="},
    {"<", Precedence::kComparison, "<", ">="},
    {"<=", Precedence::kComparison, "<=", ">"},
    {">", Precedence::kComparison, ">", "<="},
    {">=", Precedence::kComparison, ">=", "<"},
    {"and", Precedence::kAnd},
    {"or", Precedence::kOr},
    {"+", Precedence::kSum},
    {"-", Precedence::kSum},
    {"*", Precedence::kProduct},
    {"/", Precedence::kProduct},
    {"//", Precedence::kProduct},
    {"%", Precedence::kProduct},
    {"**", Precedence::kPower},
    {"^", Precedence::kPower},
    {"is", Precedence::kIs},
    {"isnull", Precedence::kIs},
    {"notnull", Precedence::kIs},
    {"in", Precedence::kMembership},
    {"between", Precedence::kMembership},
    {"like", Precedence::kMembership, "~~", "!~~"},
    {"ilike", Precedence::kMembership, "~~*", "!~~*"},
    {"glob", Precedence::kMembership, "~~~", "!~~~"},
    {"similar", Precedence::kMembership},
    {"~", Precedence::kOther},
    {"!~", Precedence::kOther},
    {"~*", Precedence::kOther},
    {"!~*", Precedence::kOther},
    {"~~~", Precedence::kOther},
    {"||", Precedence::kOther},
    {"&", Precedence::kOther},
    {"|", Precedence::kOther},
    {"<<", Precedence::kOther},
    {">>", Precedence::kOther},
    {"^@", Precedence::kOther},
    {"<=>", Precedence::kOther},
    {"<->", Precedence::kOther},
    {"@>", Precedence::kOther},
    {"<@", Precedence::kOther},
    {"&&", Precedence::kOther},
    {"~~", Precedence::kOther},
    {"!~~", Precedence::kOther},
    {"~~*", Precedence::kOther},
    {"!~~*", Precedence::kOther},
};

constexpr InfixOperator kNotNull = {"notnull", Precedence::kIs};
constexpr InfixOperator kAtTimeZone = {"at", Precedence::kSign};
constexpr InfixOperator kFactorial = {"!", Precedence::kSign};

void refuse_unsupported_operator(const Parser& parser, std::size_t ahead) {
  if (parser.is_any({"->", "->>"}, ahead)) {
    parser.refuse(fmt::format("the operator {}", parser.peek(ahead).text));
  }
  if (parser.is("collate", ahead)) parser.refuse("COLLATE");
}

// The operator that comes next, perhaps after NOT, or null.
const InfixOperator* peek_infix(const Parser& parser) {
  if (parser.is(",") || parser.is(")")) return nullptr;
  // With no operand after it, it is the percent sign of a LIMIT.
  if (parser.is("%") && (parser.peek(1).kind == TokenKind::kEnd || parser.is_any({";", ")", "offset"}, 1)))
    return nullptr;
  const bool negated = parser.is("not");
  if (negated && parser.is("null", 1)) return &kNotNull;
  if (parser.is("at") && parser.is("time", 1)) return &kAtTimeZone;
  if (parser.is("!")) return &kFactorial;
  const std::size_t ahead = negated ? 1 : 0;
  for (const InfixOperator& infix : kInfixOperators) {
    if (parser.is(infix.token, ahead))
      return !negated || infix.precedence == Precedence::kMembership ? &infix : nullptr;
  }
  refuse_unsupported_operator(parser, ahead);
  return nullptr;
}

Precedence tighter_than(Precedence precedence) { return static_cast<Precedence>(static_cast<int>(precedence) + 1); }

// A node that reaches from its first argument through the last token taken.
ExpressionPtr finish(const Parser& parser, Expression::Node node, ExpressionList arguments) {
  const SourceSpan span = parser.span_from(arguments.front()->span.begin);
  return make_expression(std::move(node), span, std::move(arguments));
}

ExpressionPtr negate_if(bool negated, const Parser& parser, ExpressionPtr operand) {
  return negated ? finish(parser, Not{}, list_of(std::move(operand))) : std::move(operand);
}

// A minus sign is part of a number, so that -2147483648 is an INTEGER.
ExpressionPtr negate_number(const Literal& number, SourceSpan span) {
  std::string text = number.number_text.front() == '-' ? number.number_text.substr(1) : "-" + number.number_text;
  Value value = number_value(text);
  return make_expression(Literal{std::move(value), std::move(text)}, span);
}

ExpressionPtr parse_prefix(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  if (parser.accept("not")) {
    ExpressionPtr operand = parse_expression(parser, Precedence::kNot);
    return make_expression(Not{}, parser.span_from(begin), list_of(std::move(operand)));
  }
  for (const std::string_view symbol : {"-", "+", "~", "@"}) {
    if (!parser.accept(symbol)) continue;
    ExpressionPtr operand =
        parse_expression(parser, symbol == "-" || symbol == "+" ? Precedence::kSign : Precedence::kSum);
    const auto* literal = operand->as<Literal>();
    if (symbol == "-" && literal && !literal->number_text.empty())
      return negate_number(*literal, parser.span_from(begin));
    return make_expression(Operator{symbol}, parser.span_from(begin), list_of(std::move(operand)));
  }
  return parse_operand(parser);
}

template <typename Connective>
ExpressionPtr parse_chain(Parser& parser, const InfixOperator& infix, ExpressionPtr first) {
  const std::uint32_t begin = first->span.begin;
  ExpressionList operands;
  const auto append = [&](ExpressionPtr operand) {
    if (!operand->as<Connective>()) return operands.push_back(std::move(operand));
    for (ExpressionPtr& inner : operand->arguments) operands.push_back(std::move(inner));
  };
  append(std::move(first));
  while (parser.accept(infix.token)) append(parse_expression(parser, tighter_than(infix.precedence)));
  return make_expression(Connective{}, parser.span_from(begin), std::move(operands));
}

ExpressionPtr parse_is(Parser& parser, ExpressionPtr left) {
  if (parser.accept("isnull")) return finish(parser, IsNull{}, list_of(std::move(left)));
  if (parser.accept("notnull") || parser.accept({"not", "null"})) {
    return finish(parser, IsNull{.negated = true}, list_of(std::move(left)));
  }
  parser.expect("is");
  const bool negated = parser.accept("not");
  if (parser.accept("null") || parser.accept("unknown"))
    return finish(parser, IsNull{negated}, list_of(std::move(left)));

  constexpr std::string_view kDistinct = "IS DISTINCT FROM";
  constexpr std::string_view kNotDistinct = "IS NOT DISTINCT FROM";
  if (parser.is_any({"true", "false"})) {
    ExpressionPtr truth = make_expression(Literal{Value::boolean(parser.is("true"))}, parser.span());
    parser.advance();
    return finish(parser, Operator{negated ? kDistinct : kNotDistinct},
                  list_of(make_cast_expression(TypeId::kBoolean, std::move(left)), std::move(truth)));
  }
  if (!parser.accept("distinct")) parser.fail("NULL, TRUE, FALSE or DISTINCT FROM");
  parser.expect("from");
  ExpressionPtr right = parse_expression(parser, Precedence::kComparison);
  return finish(parser, Operator{negated ? kNotDistinct : kDistinct}, list_of(std::move(left), std::move(right)));
}

// (list) stands for (SELECT unnest(list)).
QueryPtr parse_list_as_query(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  parser.expect("(");
  ExpressionPtr list = parse_expression(parser);
  parser.expect(")");
  const SourceSpan span = parser.span_from(begin);
  Select select;
  select.items.push_back({make_call_expression("unnest", span, list_of(std::move(list)))});
  return std::make_unique<Query>(std::move(select), span);
}

ExpressionPtr parse_any(Parser& parser, std::string_view comparison, ExpressionPtr left) {
  QueryPtr query = starts_query(parser, 1) ? parse_parenthesized_query(parser) : parse_list_as_query(parser);
  return finish(parser, Subquery{Subquery::Kind::kAny, comparison, std::move(query)}, list_of(std::move(left)));
}

ExpressionPtr parse_comparison(Parser& parser, const InfixOperator& infix, ExpressionPtr left) {
  parser.advance();
  if (parser.is_any({"any", "some", "all"})) {
    const bool all = parser.is("all");
    parser.advance();
    return negate_if(all, parser, parse_any(parser, all ? infix.opposite : infix.symbol, std::move(left)));
  }
  ExpressionPtr right = parse_expression(parser, Precedence::kMembership);
  const InfixOperator* next = peek_infix(parser);
  if (next && next->precedence == Precedence::kComparison) {
    throw Error(ErrorCode::kSyntax, "comparisons cannot be chained").at(parser.span()).hint("combine them with AND");
  }
  return finish(parser, Operator{infix.symbol}, list_of(std::move(left), std::move(right)));
}

ExpressionPtr parse_in(Parser& parser, ExpressionPtr left) {
  if (!parser.is("(")) {
    const std::uint32_t begin = left->span.begin;
    ExpressionPtr text = parse_expression(parser, Precedence::kOther);
    return make_call_expression("contains", parser.span_from(begin), list_of(std::move(text), std::move(left)));
  }
  if (starts_query(parser, 1)) return parse_any(parser, "=", std::move(left));
  ExpressionList arguments = parse_parenthesized_expressions(parser);
  arguments.insert(arguments.begin(), std::move(left));
  return finish(parser, InList{}, std::move(arguments));
}

ExpressionPtr parse_between(Parser& parser, ExpressionPtr left) {
  if (parser.is("symmetric")) parser.refuse("BETWEEN SYMMETRIC");
  parser.accept("asymmetric");
  ExpressionPtr lower = parse_expression(parser, Precedence::kIs);
  parser.expect("and");
  ExpressionPtr upper = parse_expression(parser, Precedence::kOther);
  return finish(parser, Between{}, list_of(std::move(left), std::move(lower), std::move(upper)));
}

ExpressionPtr parse_like(Parser& parser, const InfixOperator& infix, bool negated, ExpressionPtr left) {
  if (parser.is_any({"any", "some", "all"})) parser.refuse("LIKE with ANY or ALL");
  const std::uint32_t begin = left->span.begin;
  ExpressionList arguments = list_of(std::move(left), parse_expression(parser, Precedence::kOther));
  if (!parser.accept("escape"))
    return finish(parser, Operator{negated ? infix.opposite : infix.symbol}, std::move(arguments));
  arguments.push_back(parse_expression(parser, Precedence::kOther));
  return negate_if(
      negated, parser,
      make_call_expression(fmt::format("{}_escape", infix.token), parser.span_from(begin), std::move(arguments)));
}

ExpressionPtr finish_call(const Parser& parser, std::string name, std::uint32_t begin, ExpressionList arguments) {
  return make_call_expression(std::move(name), parser.span_from(begin), std::move(arguments));
}

ExpressionPtr parse_similar(Parser& parser, ExpressionPtr left) {
  parser.expect("to");
  const std::uint32_t begin = left->span.begin;
  ExpressionList arguments = list_of(std::move(left), parse_expression(parser, Precedence::kOther));
  if (parser.is("escape")) parser.refuse("ESCAPE in SIMILAR TO");
  return finish_call(parser, "regexp_full_match", begin, std::move(arguments));
}

// ~, ~*, !~ and !~*
ExpressionPtr finish_regex_match(const Parser& parser, std::string_view symbol, ExpressionList arguments) {
  const SourceSpan span = arguments.front()->span;
  if (symbol.ends_with('*')) arguments.push_back(make_expression(Literal{Value::varchar("i")}, span));
  return negate_if(symbol.starts_with('!'), parser,
                   finish_call(parser, "regexp_matches", span.begin, std::move(arguments)));
}

ExpressionPtr parse_postfix(Parser& parser, ExpressionPtr left) {
  const std::uint32_t begin = left->span.begin;
  if (parser.accept("!")) return finish_call(parser, "factorial", begin, list_of(std::move(left)));
  for (const std::string_view word : {"at", "time", "zone"}) parser.expect(word);
  ExpressionPtr zone = parse_operand(parser);
  return finish_call(parser, "timezone", begin, list_of(std::move(zone), std::move(left)));
}

ExpressionPtr parse_membership(Parser& parser, const InfixOperator& infix, ExpressionPtr left) {
  const bool negated = parser.accept("not");
  parser.advance();
  if (infix.token == "in") return negate_if(negated, parser, parse_in(parser, std::move(left)));
  if (infix.token == "between") return negate_if(negated, parser, parse_between(parser, std::move(left)));
  if (infix.token == "similar") return negate_if(negated, parser, parse_similar(parser, std::move(left)));
  return parse_like(parser, infix, negated, std::move(left));
}

ExpressionPtr parse_infix(Parser& parser, const InfixOperator& infix, ExpressionPtr left) {
  switch (infix.precedence) {
    case Precedence::kOr:
      return parse_chain<Or>(parser, infix, std::move(left));
    case Precedence::kAnd:
      return parse_chain<And>(parser, infix, std::move(left));
    case Precedence::kIs:
      return parse_is(parser, std::move(left));
    case Precedence::kComparison:
      return parse_comparison(parser, infix, std::move(left));
    case Precedence::kMembership:
      return parse_membership(parser, infix, std::move(left));
    case Precedence::kSign:
      return parse_postfix(parser, std::move(left));
    default:
      parser.advance();
      ExpressionList operands = list_of(std::move(left), parse_expression(parser, tighter_than(infix.precedence)));
      if (std::ranges::count(infix.symbol, '~') == 1)
        return finish_regex_match(parser, infix.symbol, std::move(operands));
      return finish(parser, Operator{infix.symbol}, std::move(operands));
  }
}

}  // namespace

ExpressionPtr parse_expression(Parser& parser, Precedence loosest) {
  const Parser::Nesting nesting(parser);
  ExpressionPtr left = parse_prefix(parser);
  while (true) {
    const InfixOperator* infix = peek_infix(parser);
    if (!infix || infix->precedence < loosest) return left;
    parser.push_down();
    left = parse_infix(parser, *infix, std::move(left));
  }
}

ExpressionList parse_parenthesized_expressions(Parser& parser) {
  ExpressionList list;
  parse_parenthesized_list(parser, [&] { list.push_back(parse_expression(parser)); });
  return list;
}

}  // namespace tiercel::syntax
