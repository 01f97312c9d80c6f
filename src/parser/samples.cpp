// The size, method and seed of a sample.
#include <cmath>

#include "parser/grammar.h"

namespace tiercel::syntax {
namespace {

constexpr double kMaxSampleRows = 1e9;

double parse_number(Parser& parser, std::string_view what) {
  if (parser.peek().kind != TokenKind::kNumber) parser.fail(what);
  const Value value = parse_primary(parser)->as<Literal>()->value;
  return value.type().is_floating() ? value.as_floating()
                                    : static_cast<double>(value.as_integral()) / std::pow(10.0, value.type().scale());
}

std::int64_t parse_seed(Parser& parser) {
  const SourceSpan span = parser.span();
  const double seed = parse_number(parser, "a seed");
  if (seed >= 0x1p63) throw Error(ErrorCode::kOutOfRange, "the seed of a sample must fit BIGINT").at(span);
  return static_cast<std::int64_t>(seed);
}

void parse_size(Parser& parser, Sample& sample) {
  const SourceSpan span = parser.span();
  sample.amount = parse_number(parser, "the size of the sample");
  sample.is_percentage = parser.accept("%") || parser.accept("percent");
  if (!sample.is_percentage) parser.accept("rows");
  if (sample.amount > (sample.is_percentage ? 100 : kMaxSampleRows)) {
    throw Error(ErrorCode::kOutOfRange, "a sample has at most 100 percent, or {:.0f} rows", kMaxSampleRows).at(span);
  }
}

std::string parse_method(Parser& parser) {
  if (!parser.is_any({"reservoir", "bernoulli", "system"})) parser.fail("RESERVOIR, BERNOULLI or SYSTEM");
  return ascii_lower(parser.advance().text);
}

}  // namespace

Sample parse_sample(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  Sample sample;
  std::string method;
  if (parser.peek().kind == TokenKind::kNumber) {
    parse_size(parser, sample);
    if (parser.accept("(")) {
      method = parse_method(parser);
      if (parser.accept(",")) sample.seed = parse_seed(parser);
      parser.expect(")");
    }
  } else {
    if (!parser.is("(")) method = parse_method(parser);
    parser.expect("(");
    parse_size(parser, sample);
    parser.expect(")");
    if (parser.accept({"repeatable", "("})) {
      sample.seed = parse_seed(parser);
      parser.expect(")");
    }
  }
  if (method == "bernoulli" && !sample.is_percentage) {
    throw Error(ErrorCode::kSyntax, "a BERNOULLI sample takes a percentage, not a number of rows")
        .at(parser.span_from(begin));
  }
  sample.is_exact = method == "reservoir" || !sample.is_percentage;
  return sample;
}

}  // namespace tiercel::syntax
