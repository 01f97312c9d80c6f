// Statements other than queries.
#include "parser/copy.h"
#include "parser/definition_grammar.h"
#include "parser/statement.h"

namespace tiercel::syntax {
namespace {

Name parse_setting_name(Parser& parser) {
  if (parser.is_label(1) && !parser.is("to", 1)) {
    if (parser.is("variable")) parser.refuse("SET VARIABLE");
    if (parser.is("local")) parser.refuse("SET LOCAL");
    if (parser.is("time")) parser.refuse("SET TIME ZONE");
    if (!parser.accept("global")) parser.accept("session");
  }
  return parser.expect_name("a setting name");
}

Set parse_set(Parser& parser) {
  Set set{parse_setting_name(parser)};
  if (!parser.accept("to")) parser.expect("=");
  if (!parser.accept("default")) set.value = parse_expression(parser);
  return set;
}

Statement parse_pragma(Parser& parser) {
  if (parser.is_name() && !parser.is("=", 1)) return {QueryStatement{parse_pragma_query(parser)}};
  return {parse_set(parser)};
}

bool is_copy(const Statement& statement) {
  return std::holds_alternative<CopyFrom>(statement.node) || std::holds_alternative<CopyTo>(statement.node);
}

// Its parameters are its own, and not those of the PREPARE.
Prepare parse_prepare(Parser& parser) {
  Prepare prepare{parser.expect_name("a name for the statement").text};
  if (parser.is("(")) parser.refuse("declaring the types of parameters");
  parser.expect("as");
  const std::uint32_t begin = parser.begin();
  auto tree = std::make_shared<const Statement>(parse_statement(parser));
  const SourceSpan span = parser.span_from(begin);
  if (!std::holds_alternative<QueryStatement>(tree->node) && !std::holds_alternative<ChangeStatement>(tree->node) &&
      !std::holds_alternative<Definition>(tree->node) && !is_copy(*tree)) {
    throw Error(ErrorCode::kSyntax, "PREPARE takes a query, a change of data, a COPY or a definition").at(span);
  }
  prepare.statement = {std::move(tree), span, std::exchange(parser.parameter_names, {})};
  return prepare;
}

Deallocate parse_deallocate(Parser& parser) {
  if (parser.is_name(1)) parser.accept("prepare");
  return {parser.expect_name("the name of a prepared statement").text};
}

Statement parse_plain_statement(Parser& parser) {
  const Parser::Nesting nesting(parser);
  const std::uint32_t begin = parser.begin();
  if (std::optional<Control> secret = accept_secret(parser)) return {std::move(*secret)};
  if (std::optional<Definition> definition = accept_definition(parser)) return {std::move(*definition)};
  if (std::optional<Control> control = accept_control(parser)) return {std::move(*control)};
  if (parser.is("desc")) return {QueryStatement{parse_show(parser)}};
  if (parser.accept("set")) return {parse_set(parser)};
  if (parser.accept("reset")) return {Set{parse_setting_name(parser)}};
  if (parser.accept("pragma")) return parse_pragma(parser);
  if (parser.accept("call")) return {QueryStatement{parse_call_query(parser)}};
  if (parser.accept("copy")) return parse_copy(parser);
  if (parser.accept("prepare")) return {Control{parse_prepare(parser)}};
  if (parser.accept("deallocate")) return {Control{parse_deallocate(parser)}};
  if (parser.accept("execute")) {
    return {Execute{parse_table_call(parser, parser.expect_name("the name of a prepared statement"))}};
  }

  std::vector<std::unique_ptr<CommonTable>> with = parse_with(parser);
  if (starts_change(parser)) return {parse_change(parser, std::move(with))};
  parser.refuse_any({"export", "import", "install", "load", "comment"});
  if (!parser.is_any({"(", "values"}) && !starts_query(parser)) parser.fail("a statement");
  return {QueryStatement{parse_query_after_with(parser, std::move(with), begin)}};
}

bool has_plan(const Statement& statement) {
  const auto* definition = std::get_if<Definition>(&statement.node);
  const auto* create = definition ? std::get_if<CreateTableAs>(&definition->node) : nullptr;
  return (create && create->with_data) || std::holds_alternative<QueryStatement>(statement.node) ||
         std::holds_alternative<ChangeStatement>(statement.node) || std::holds_alternative<Execute>(statement.node) ||
         is_copy(statement);
}

struct ExplainOptions {
  bool analyze = false;
  Statement::ExplainFormat format = Statement::ExplainFormat::kText;
};

Statement::ExplainFormat parse_explain_format(Parser& parser) {
  const auto accept = [&](std::string_view name) {
    return parser.accept(name) || parser.accept(fmt::format("'{}'", name));
  };
  if (accept("text")) return Statement::ExplainFormat::kText;
  if (accept("json")) return Statement::ExplainFormat::kJson;
  if (!accept("html")) parser.refuse("an EXPLAIN format other than text, json and html");
  return Statement::ExplainFormat::kHtml;
}

ExplainOptions parse_explain_options(Parser& parser) {
  const auto accept_analyze = [&] { return parser.accept("analyze") || parser.accept("analyse"); };
  ExplainOptions options{.analyze = accept_analyze()};
  if (!parser.is("(") || starts_query(parser, 1)) return options;
  parse_parenthesized_list(parser, [&] {
    if (accept_analyze()) {
      options.analyze =
          parser.accept("true") || parser.accept("on") || !(parser.accept("false") || parser.accept("off"));
    } else if (parser.accept("format")) {
      options.format = parse_explain_format(parser);
    } else {
      parser.refuse("an EXPLAIN option other than ANALYZE and FORMAT");
    }
  });
  return options;
}

}  // namespace

Statement parse_statement(Parser& parser) {
  if (!parser.accept("explain")) return parse_plain_statement(parser);
  const auto [analyze, format] = parse_explain_options(parser);
  const std::uint32_t begin = parser.begin();
  Statement statement = parse_plain_statement(parser);
  if (!has_plan(statement)) {
    throw Error(ErrorCode::kUnsupported, "EXPLAIN of a statement without a query is not supported")
        .at(parser.span_from(begin));
  }
  statement.explain = analyze ? Statement::Explain::kAnalyze : Statement::Explain::kPlan;
  statement.explain_format = format;
  return statement;
}

}  // namespace tiercel::syntax
