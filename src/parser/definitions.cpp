// CREATE, ALTER and DROP, apart from the columns and constraints of tables.
#include "common/keywords.h"
#include "parser/definition_grammar.h"
#include "parser/sql_text.h"

namespace tiercel::syntax {
namespace {

ObjectKind parse_object_kind(Parser& parser, std::string_view verb) {
  if (parser.is_any({"macro", "function", "type", "database", "trigger"})) {
    parser.refuse(fmt::format("{} {}", verb, upper_case(parser.peek().text)));
  }
  if (parser.is("materialized")) parser.refuse("MATERIALIZED VIEW");
  if (parser.accept("table")) return ObjectKind::kTable;
  if (parser.accept("view")) return ObjectKind::kView;
  if (parser.accept("schema")) return ObjectKind::kSchema;
  if (parser.accept("sequence")) return ObjectKind::kSequence;
  if (parser.accept("index")) return ObjectKind::kIndex;
  parser.fail("TABLE, VIEW, SCHEMA, SEQUENCE or INDEX");
}

Path parse_object_name(Parser& parser, ObjectKind kind) {
  constexpr std::string_view kExpected[] = {"a schema name", "a table name", "a view name", "a sequence name",
                                            "an index name"};
  return parse_path(parser, kExpected[static_cast<std::size_t>(kind)]);
}

void refuse_table_options(const Parser& parser) {
  if (parser.is("partitioned")) parser.refuse("PARTITIONED BY");
  if (parser.is_any({"with", "on"})) parser.refuse("a table option");
}

// At a "(", which holds either the names of a query's columns or their definitions.
bool query_follows(const Parser& parser) {
  const std::size_t next = parser.after_parentheses(0);
  const bool is_sorted = parser.is("sorted", next) && parser.is("(", next + 2);
  return parser.is("as", is_sorted ? parser.after_parentheses(next + 2) : next);
}

Definition parse_create_table(Parser& parser, CreateTarget target) {
  if (parser.is("(") && !query_follows(parser)) {
    CreateTable create{std::move(target)};
    parse_table_elements(parser, create);
    parser.accept({"on", "commit", "preserve", "rows"});
    create.sorted_by = accept_sorted_by(parser);
    refuse_table_options(parser);
    return {std::move(create)};
  }
  CreateTableAs create{std::move(target)};
  if (parser.is("(")) create.column_names = parse_column_names(parser);
  create.sorted_by = accept_sorted_by(parser);
  refuse_table_options(parser);
  if (!parser.accept("as")) parser.fail("a list of columns, or AS");
  create.query = parse_query(parser);
  create.with_data = parser.accept({"with", "data"}) || !parser.accept({"with", "no", "data"});
  return {std::move(create)};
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

// It is the view of a recursive table of its own name.
CreateView parse_create_recursive_view(Parser& parser, CreateTarget target) {
  if (!parser.is("(")) parser.fail("the columns of the recursive view");
  CreateView create = parse_create_view(parser, std::move(target));
  std::string columns;
  for (const Name& column : create.column_names) columns += (columns.empty() ? "" : ", ") + name_to_sql(column.text);
  create.query_sql = fmt::format("WITH RECURSIVE {0} ({1}) AS ({2}) SELECT {1} FROM {0}",
                                 name_to_sql(create.target.path.last()), columns, create.query_sql);

  // Made from the tree and not from that text, so that errors point into the statement.
  auto table = std::make_unique<CommonTable>();
  table->name = create.target.path.parts.back();
  table->column_names = create.column_names;
  table->query = std::move(create.query);
  table->is_recursive = true;
  const SourceSpan span = table->query->span;
  Select select;
  for (const Name& column : create.column_names)
    select.items.push_back({make_expression(ColumnName{{{column}}}, column.span)});
  select.from.push_back(std::make_unique<Table>(TableName{{{table->name}}}, span));
  create.query = std::make_unique<Query>(std::move(select), span);
  create.query->with.push_back(std::move(table));
  return create;
}

CreateSequence parse_create_sequence(Parser& parser, CreateTarget target) {
  CreateSequence create{std::move(target)};
  std::vector<std::string> seen;
  while (parser.is_any({"no", "start", "increment", "minvalue", "maxvalue", "cycle"})) {
    const bool negated = parser.accept("no");
    if (negated && !parser.is_any({"minvalue", "maxvalue", "cycle"})) parser.fail("MINVALUE, MAXVALUE or CYCLE");
    const SourceSpan span = parser.span();
    const std::string option = upper_case(parser.advance().text);
    if (std::ranges::find(seen, option) != seen.end()) {
      throw Error(ErrorCode::kSyntax, "{} is given twice", option).at(span);
    }
    seen.push_back(option);
    if (negated) continue;
    const auto parse_number = [&] { return parse_expression(parser, Precedence::kSum); };
    if (option == "START") {
      parser.accept("with");
      create.start = parse_number();
    } else if (option == "INCREMENT") {
      parser.accept("by");
      create.increment = parse_number();
    } else if (option == "CYCLE") {
      create.cycle = true;
    } else {
      (option == "MINVALUE" ? create.min : create.max) = parse_number();
    }
  }
  parser.refuse_any({"owned", "cache"});
  return create;
}

// An index finds equal keys only, so the direction of a column means nothing.
Name parse_index_column(Parser& parser) {
  if (!parser.is_name() || !parser.is_any({",", ")", "asc", "desc", "nulls"}, 1)) {
    parser.refuse("an index on an expression");
  }
  Name name = parser.take_name();
  if (!parser.accept("asc")) parser.accept("desc");
  if (!parser.accept({"nulls", "first"})) parser.accept({"nulls", "last"});
  return name;
}

CreateIndex parse_create_index(Parser& parser, bool unique, bool if_not_exists) {
  CreateIndex create{.name = parser.expect_name("an index name"), .unique = unique, .if_not_exists = if_not_exists};
  parser.expect("on");
  create.table = parse_path(parser, "a table name");
  if (parser.accept("using") && !parser.accept("art")) parser.refuse("this kind of index");
  parse_parenthesized_list(parser, [&] { create.columns.push_back(parse_index_column(parser)); });
  if (parser.is("where")) parser.refuse("a partial index");
  if (parser.is("with")) parser.refuse("an index option");
  return create;
}

Definition parse_create(Parser& parser) {
  CreateTarget target{.or_replace = parser.accept("or")};
  if (target.or_replace) parser.expect("replace");
  parser.accept("local");
  target.temporary = parser.accept("temp") || parser.accept("temporary");
  const bool unique = parser.is("index", 1) && parser.accept("unique");
  if (target.temporary && parser.is_any({"schema", "index"})) parser.fail("TABLE, VIEW or SEQUENCE");
  if (target.or_replace && parser.is("index")) parser.refuse("CREATE OR REPLACE INDEX");
  const bool recursive = parser.is("view", 1) && parser.accept("recursive");
  const ObjectKind kind = parse_object_kind(parser, "CREATE");
  const std::uint32_t begin = parser.begin();
  target.if_not_exists = parser.accept({"if", "not", "exists"});
  if (target.if_not_exists && target.or_replace) {
    throw Error(ErrorCode::kSyntax, "OR REPLACE and IF NOT EXISTS cannot be combined").at(parser.span_from(begin));
  }
  if (kind == ObjectKind::kIndex) return {parse_create_index(parser, unique, target.if_not_exists)};
  target.path = parse_object_name(parser, kind);
  if (kind == ObjectKind::kSchema) return {CreateSchema{std::move(target)}};
  if (recursive) return {parse_create_recursive_view(parser, std::move(target))};
  if (kind == ObjectKind::kView) return {parse_create_view(parser, std::move(target))};
  if (kind == ObjectKind::kSequence) return {parse_create_sequence(parser, std::move(target))};
  return parse_create_table(parser, std::move(target));
}

Drop parse_drop(Parser& parser) {
  Drop drop{.kind = parse_object_kind(parser, "DROP")};
  drop.if_exists = parser.accept({"if", "exists"});
  drop.path = parse_object_name(parser, drop.kind);
  if (parser.is(",")) parser.refuse("dropping several objects at once");
  drop.cascade = !parser.accept("restrict") && parser.accept("cascade");
  return drop;
}

Alter parse_alter(Parser& parser) {
  if (parser.is_any({"schema", "index"})) parser.refuse("ALTER " + upper_case(parser.peek().text));
  Alter alter{.kind = parse_object_kind(parser, "ALTER")};
  alter.if_exists = parser.accept({"if", "exists"});
  alter.path = parse_object_name(parser, alter.kind);
  if (parser.accept({"rename", "to"})) {
    alter.action = Rename{parser.expect_name("a new name")};
  } else if (alter.kind == ObjectKind::kTable) {
    alter.action = parse_table_alteration(parser);
  } else {
    parser.refuse("any change to a view or a sequence but RENAME TO");
  }
  if (parser.is(",")) parser.refuse("more than one change in an ALTER");
  return alter;
}

}  // namespace

std::optional<Definition> accept_definition(Parser& parser) {
  if (parser.accept("create")) return parse_create(parser);
  if (parser.accept("drop")) return Definition{parse_drop(parser)};
  if (parser.accept("alter")) return Definition{parse_alter(parser)};
  return std::nullopt;
}

}  // namespace tiercel::syntax
