// Statements other than queries.
#include "parser/grammar.h"
#include "parser/keywords.h"

namespace tiercel::syntax {
namespace {

// The catalog keeps views and defaults as text, which outlives the values of parameters.
void refuse_parameters(const Parser& parser, SourceSpan span, std::string_view place) {
  if (parser.parameter_names.empty()) return;
  throw Error(ErrorCode::kInvalidQuery, "{} cannot contain parameters", place).at(span);
}

void refuse_constraint(const Parser& parser) {
  if (parser.is("primary")) parser.refuse("PRIMARY KEY");
  if (parser.is_any({"foreign", "references"})) parser.refuse("FOREIGN KEY");
  if (parser.is_any({"unique", "check"})) parser.refuse(fmt::format("a {} constraint", upper_case(parser.peek().text)));
}

void skip_constraint_name(Parser& parser) {
  if (parser.accept("constraint")) parser.expect_name("a constraint name");
}

void parse_default(Parser& parser, ColumnDefinition& column) {
  const std::uint32_t begin = parser.begin();
  // NOT NULL after the value is a constraint, and no operator.
  column.default_value = parse_expression(parser, Precedence::kComparison);
  column.default_sql = parser.text_from(begin);
  refuse_parameters(parser, column.default_value->span, "DEFAULT");
}

ColumnDefinition parse_column_definition(Parser& parser) {
  skip_constraint_name(parser);
  refuse_constraint(parser);
  ColumnDefinition column{.name = parser.expect_name("a column name")};
  if (!parser.is_any({"as", "generated"})) column.type = parse_type(parser).type;
  while (true) {
    skip_constraint_name(parser);
    refuse_constraint(parser);
    parser.refuse_any({"collate"});
    if (parser.is_any({"as", "generated"})) parser.refuse("a generated column");
    if (parser.is("using")) parser.refuse("USING COMPRESSION");
    if (parser.accept("not")) {
      parser.expect("null");
      column.not_null = true;
    } else if (!column.default_value && parser.accept("default")) {
      parse_default(parser, column);
    } else if (!parser.accept("null")) {
      return column;
    }
  }
}

void refuse_table_options(const Parser& parser) {
  if (parser.is_any({"sorted", "partitioned"})) parser.refuse(upper_case(parser.peek().text) + " BY");
  if (parser.is_any({"with", "on"})) parser.refuse("a table option");
}

CreateTable parse_create_table(Parser& parser, CreateTarget target) {
  CreateTable create{std::move(target)};
  if (parser.is("(") && !parser.is("as", parser.after_parentheses(0))) {
    parse_parenthesized_list(parser, [&] { create.columns.push_back(parse_column_definition(parser)); });
    refuse_table_options(parser);
    return create;
  }
  if (parser.is("(")) create.column_names = parse_column_names(parser);
  refuse_table_options(parser);
  if (!parser.accept("as")) parser.fail("a list of columns, or AS");
  create.query = parse_query(parser);
  if (parser.is("with") && parser.is("no", 1)) parser.refuse("WITH NO DATA");
  parser.accept({"with", "data"});
  return create;
}

CreateView parse_create_view(Parser& parser, CreateTarget target) {
  CreateView create{std::move(target)};
  if (parser.is("(")) create.column_names = parse_column_names(parser);
  parser.expect("as");
  const std::uint32_t begin = parser.begin();
  create.query = parse_query(parser);
  create.query_sql = parser.text_from(begin);
  refuse_parameters(parser, create.query->span, "a view");
  return create;
}

// Takes TABLE or VIEW after CREATE or DROP, and says whether it was VIEW.
bool parse_object_kind(Parser& parser, std::string_view verb) {
  if (parser.is_any({"schema", "index", "unique", "sequence", "macro", "function", "type", "secret", "persistent",
                     "database", "trigger"})) {
    parser.refuse(fmt::format("{} {}", verb, parser.is("unique") ? "INDEX" : upper_case(parser.peek().text)));
  }
  if (parser.is_any({"recursive", "materialized"})) parser.refuse(upper_case(parser.peek().text) + " VIEW");
  if (parser.accept("view")) return true;
  if (!parser.accept("table")) parser.fail("TABLE or VIEW");
  return false;
}

Statement parse_create(Parser& parser) {
  CreateTarget target{.or_replace = parser.accept("or")};
  if (target.or_replace) parser.expect("replace");
  parser.accept("local");
  if (!parser.accept("temp")) parser.accept("temporary");
  const bool is_view = parse_object_kind(parser, "CREATE");
  const std::uint32_t begin = parser.begin();
  target.if_not_exists = parser.accept({"if", "not", "exists"});
  if (target.if_not_exists && target.or_replace) {
    throw Error(ErrorCode::kSyntax, "OR REPLACE and IF NOT EXISTS cannot be combined").at(parser.span_from(begin));
  }
  target.path = parse_path(parser, is_view ? "a view name" : "a table name");
  if (is_view) return {parse_create_view(parser, std::move(target))};
  return {parse_create_table(parser, std::move(target))};
}

Drop parse_drop(Parser& parser) {
  Drop drop{.is_view = parse_object_kind(parser, "DROP")};
  drop.if_exists = parser.accept({"if", "exists"});
  drop.path = parse_path(parser, drop.is_view ? "a view name" : "a table name");
  if (parser.is(",")) parser.refuse("dropping several objects at once");
  if (!parser.accept("cascade")) parser.accept("restrict");
  return drop;
}

Insert parse_insert(Parser& parser, std::vector<std::unique_ptr<CommonTable>> with) {
  if (parser.is("or")) parser.refuse("INSERT OR REPLACE or IGNORE");
  parser.expect("into");
  Insert insert{.with = std::move(with), .table = parse_path(parser, "a table name")};
  if (parser.accept("as")) parser.expect_name("a table name");
  insert.by_name = parser.accept({"by", "name"});
  if (!insert.by_name) {
    parser.accept({"by", "position"});
    if (parser.is("(") && !starts_query(parser, 1)) insert.columns = parse_column_names(parser);
  }
  if (!insert.columns.empty() || !parser.accept({"default", "values"})) insert.query = parse_query(parser);
  if (parser.is("on")) parser.refuse("ON CONFLICT");
  parser.refuse_any({"returning"});
  return insert;
}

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

Set parse_pragma(Parser& parser) {
  if (parser.is_name() && !parser.is("=", 1)) parser.refuse(fmt::format("PRAGMA {}", parser.peek().text));
  return parse_set(parser);
}

Statement parse_plain_statement(Parser& parser) {
  const Parser::Nesting nesting(parser);
  const std::uint32_t begin = parser.begin();
  if (parser.accept("create")) return parse_create(parser);
  if (parser.accept("drop")) return {parse_drop(parser)};
  if (parser.accept("set")) return {parse_set(parser)};
  if (parser.accept("reset")) return {Set{parse_setting_name(parser)}};
  if (parser.accept("pragma")) return {parse_pragma(parser)};
  if (parser.accept("checkpoint") || parser.accept({"force", "checkpoint"})) return {Checkpoint{}};

  std::vector<std::unique_ptr<CommonTable>> with = parse_with(parser);
  if (parser.accept("insert")) return {parse_insert(parser, std::move(with))};
  if (parser.is_any({"begin", "start", "commit", "end", "rollback", "abort"})) {
    parser.refuse(fmt::format("{} (a transaction of several statements)", upper_case(parser.peek().text)));
  }
  parser.refuse_any({"update", "delete",  "truncate", "merge",      "alter",    "copy",   "attach", "detach",
                     "use",    "prepare", "execute",  "deallocate", "call",     "export", "import", "install",
                     "load",   "vacuum",  "analyze",  "comment",    "optimize", "desc"});
  if (!parser.is_any({"(", "values"}) && !starts_query(parser)) parser.fail("a statement");
  return {QueryStatement{parse_query_after_with(parser, std::move(with), begin)}};
}

bool has_plan(const Statement& statement) {
  const auto* create = std::get_if<CreateTable>(&statement.node);
  return (create && create->query) || std::holds_alternative<QueryStatement>(statement.node) ||
         std::holds_alternative<Insert>(statement.node);
}

}  // namespace

Statement parse_statement(Parser& parser) {
  if (!parser.accept("explain")) return parse_plain_statement(parser);
  const bool analyze = parser.accept("analyze") || parser.accept("analyse") || parser.accept({"(", "analyze", ")"});
  if (parser.is("(") && !starts_query(parser, 1)) parser.refuse("an EXPLAIN option");
  const std::uint32_t begin = parser.begin();
  Statement statement = parse_plain_statement(parser);
  if (!has_plan(statement)) {
    throw Error(ErrorCode::kUnsupported, "EXPLAIN of a statement without a query is not supported")
        .at(parser.span_from(begin));
  }
  statement.explain = analyze ? Statement::Explain::kAnalyze : Statement::Explain::kPlan;
  return statement;
}

}  // namespace tiercel::syntax
