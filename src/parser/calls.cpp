// Function calls, and the special forms that stand for calls.
#include "common/keywords.h"
#include "parser/grammar.h"

namespace tiercel::syntax {
namespace {

struct IntervalUnit {
  std::string_view singular;
  std::string_view plural;  // to_<plural>() makes the interval.
  TypeId count_type;
};

constexpr IntervalUnit kIntervalUnits[] = {
    {"millennium", "millennia", TypeId::kInteger},
    {"century", "centuries", TypeId::kInteger},
    {"decade", "decades", TypeId::kInteger},
    {"year", "years", TypeId::kInteger},
    {"quarter", "quarters", TypeId::kInteger},
    {"month", "months", TypeId::kInteger},
    {"week", "weeks", TypeId::kInteger},
    {"day", "days", TypeId::kInteger},
    {"hour", "hours", TypeId::kBigInt},
    {"minute", "minutes", TypeId::kBigInt},
    {"second", "seconds", TypeId::kDouble},
    {"millisecond", "milliseconds", TypeId::kDouble},
    {"microsecond", "microseconds", TypeId::kBigInt},
};

const IntervalUnit* take_interval_unit(Parser& parser) {
  for (const IntervalUnit& unit : kIntervalUnits) {
    if (parser.accept(unit.singular) || parser.accept(unit.plural)) return &unit;
  }
  return nullptr;
}

void parse_more_arguments(Parser& parser, ExpressionList& arguments) {
  while (parser.accept(",") && !parser.is(")")) arguments.push_back(parse_expression(parser));
}

// EXTRACT(part FROM value)
std::string_view parse_extract(Parser& parser, ExpressionList& arguments) {
  const SourceSpan span = parser.span();
  const IntervalUnit* unit = take_interval_unit(parser);
  std::string part = unit ? upper_case(unit->singular) : parser.expect_label("a date part").text;
  arguments.push_back(make_expression(Literal{Value::varchar(std::move(part))}, span));
  parser.expect("from");
  arguments.push_back(parse_expression(parser));
  return "date_part";
}

// SUBSTRING(text [FROM start] [FOR length]), in either order.
std::string_view parse_substring(Parser& parser, ExpressionList& arguments) {
  arguments.push_back(parse_expression(parser));
  ExpressionPtr start = parser.accept("from") ? parse_expression(parser) : nullptr;
  ExpressionPtr length = parser.accept("for") ? parse_expression(parser) : nullptr;
  if (length && !start) {
    start = parser.accept("from") ? parse_expression(parser)
                                  : make_expression(Literal{Value::integral(TypeId::kInteger, 1), "1"}, length->span);
  }
  if (start) arguments.push_back(std::move(start));
  if (length) arguments.push_back(std::move(length));
  if (arguments.size() == 1) parse_more_arguments(parser, arguments);
  return "substring";
}

// TRIM([BOTH | LEADING | TRAILING] [[characters] FROM] text)
std::string_view parse_trim(Parser& parser, ExpressionList& arguments) {
  const std::string_view name = parser.is("leading") ? "ltrim" : parser.is("trailing") ? "rtrim" : "trim";
  if (parser.is_any({"both", "leading", "trailing"})) parser.advance();
  parser.accept("from");
  arguments.push_back(parse_expression(parser));
  if (parser.accept("from")) arguments.insert(arguments.begin(), parse_expression(parser));
  parse_more_arguments(parser, arguments);
  return name;
}

// POSITION(needle IN text)
std::string_view parse_position(Parser& parser, ExpressionList& arguments) {
  ExpressionPtr needle = parse_expression(parser, Precedence::kOther);
  parser.expect("in");
  arguments = list_of(parse_expression(parser), std::move(needle));
  return "position";
}

// OVERLAY(text PLACING inserted FROM start [FOR count])
std::string_view parse_overlay(Parser& parser, ExpressionList& arguments) {
  arguments.push_back(parse_expression(parser));
  for (const std::string_view keyword : {"placing", "from", "for"}) {
    if (!parser.accept(keyword)) break;
    arguments.push_back(parse_expression(parser));
  }
  if (arguments.size() == 1) parse_more_arguments(parser, arguments);
  return "overlay";
}

struct KeywordCall {
  std::string_view keyword;
  std::string_view (*parse_arguments)(Parser&, ExpressionList&);  // Returns the function's name.
};

constexpr KeywordCall kKeywordCalls[] = {{"extract", parse_extract},
                                         {"substring", parse_substring},
                                         {"trim", parse_trim},
                                         {"position", parse_position},
                                         {"overlay", parse_overlay}};

void parse_arguments(Parser& parser, Call& call, ExpressionList& arguments) {
  parser.expect("(");
  call.distinct = parser.accept("distinct");
  if (!call.distinct) parser.accept("all");
  while (!parser.is(")") && !parser.is("order")) {
    if (parser.is_any({":=", "=>"}, 1)) {
      call.argument_names.resize(arguments.size());
      call.argument_names.push_back(parser.expect_label("an argument's name").text);
      parser.advance();
    }
    arguments.push_back(parse_expression(parser));
    if (!parser.accept(",")) break;
  }
  if (!call.argument_names.empty()) call.argument_names.resize(arguments.size());
  if (parser.accept("order")) call.order_by = parse_call_order(parser);
  call.ignore_nulls = parser.accept({"ignore", "nulls"});
  if (!call.ignore_nulls) parser.accept({"respect", "nulls"});
  parser.expect(")");
}

// percentile_cont(f) WITHIN GROUP (ORDER BY x) becomes quantile_cont(f ORDER BY x).
void parse_within_group(Parser& parser, Call& call, std::size_t argument_count) {
  const auto fail = [&](std::string_view problem) {
    throw Error(ErrorCode::kSyntax, "{}() with WITHIN GROUP {}", call.name.text, problem).at(call.name.span);
  };
  const bool is_percentile = call.name.text == "percentile_cont" || call.name.text == "percentile_disc";
  if (!is_percentile && call.name.text != "mode")
    fail("does not exist; only percentile_cont, percentile_disc and mode do");
  if (argument_count != (is_percentile ? 1 : 0)) fail(is_percentile ? "takes one argument" : "takes no argument");
  if (call.distinct || !call.order_by.empty()) fail("takes no DISTINCT and no other ORDER BY");
  for (const std::string_view token : {"within", "group", "(", "order"}) parser.expect(token);
  call.order_by = parse_call_order(parser);
  parser.expect(")");
  if (call.order_by.size() != 1) fail("takes one ORDER BY key");
  if (is_percentile) call.name.text.replace(0, call.name.text.find('_'), "quantile");
}

bool is_bare_star(const Expression& expression) {
  const auto* star = expression.as<Star>();
  return star && star->table.parts.empty() && star->excluded.empty() && star->replaced.empty() && star->renamed.empty();
}

}  // namespace

ExpressionPtr parse_call(Parser& parser, Name name, ExpressionPtr receiver, std::uint32_t begin) {
  Call call{.name = {ascii_lower(name.text), name.span}, .chained = receiver != nullptr};
  std::string& function = call.name.text;
  if (function == "columns" || function == "unpack") {
    throw Error(ErrorCode::kUnsupported, "{}() is not supported", upper_case(function)).at(name.span);
  }
  ExpressionList arguments;
  if (receiver) arguments.push_back(std::move(receiver));
  parse_arguments(parser, call, arguments);
  if (!call.distinct && !call.chained && arguments.size() == 1 && is_bare_star(*arguments[0])) arguments.clear();
  if (function == "unlist") function = "unnest";
  if (function == "count" && !call.distinct && arguments.empty()) function = "count_star";

  if (parser.is("within") && parser.is("group", 1)) parse_within_group(parser, call, arguments.size());
  if (parser.accept({"filter", "("})) {
    parser.accept("where");
    call.filter = parse_expression(parser);
    parser.expect(")");
  }
  parser.refuse_any({"export_state"});
  if (parser.accept("over")) call.over = parse_over(parser);
  if (call.ignore_nulls && !call.over) {
    throw Error(ErrorCode::kSyntax, "IGNORE NULLS is only for window functions").at(parser.span_from(begin));
  }
  const bool has_modifiers = call.distinct || call.filter || call.over || !call.order_by.empty();
  if (function == "date" && arguments.size() == 1 && !has_modifiers) {
    ExpressionPtr cast = make_cast_expression(TypeId::kDate, std::move(arguments[0]));
    cast->span = parser.span_from(begin);
    return cast;
  }
  return make_expression(std::move(call), parser.span_from(begin), std::move(arguments));
}

ExpressionPtr parse_keyword_call(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  for (const KeywordCall& form : kKeywordCalls) {
    if (!parser.accept({form.keyword, "("})) continue;
    ExpressionList arguments;
    const std::string_view name = form.parse_arguments(parser, arguments);
    parser.expect(")");
    return make_call_expression(std::string(name), parser.span_from(begin), std::move(arguments));
  }
  return nullptr;
}

ExpressionPtr parse_interval_literal(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  parser.expect("interval");
  ExpressionPtr count = parse_primary(parser);
  const IntervalUnit* unit = take_interval_unit(parser);
  const SourceSpan span = count->span = parser.span_from(begin);
  if (!unit) return make_cast_expression(TypeId::kInterval, std::move(count));
  if (parser.is("to")) parser.refuse("an interval with a range of units");

  count = make_cast_expression(TypeId::kDouble, std::move(count));
  if (unit->count_type != TypeId::kDouble) {
    count = make_cast_expression(unit->count_type, make_call_expression("trunc", span, list_of(std::move(count))));
  }
  return make_call_expression(fmt::format("to_{}", unit->plural), span, list_of(std::move(count)));
}

bool accept_interval_unit(Parser& parser) { return take_interval_unit(parser) != nullptr; }

}  // namespace tiercel::syntax
