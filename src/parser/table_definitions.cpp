// Columns and constraints, in CREATE TABLE and ALTER TABLE.
#include "common/keywords.h"
#include "parser/definition_grammar.h"

namespace tiercel::syntax {
namespace {

StoredExpression parse_stored(Parser& parser, Precedence loosest, std::string_view place) {
  const std::uint32_t begin = parser.begin();
  StoredExpression stored{parse_expression(parser, loosest)};
  stored.sql = parser.text_from(begin);
  refuse_parameters(parser, stored.tree->span, place);
  return stored;
}

bool accept_refusal(Parser& parser) { return parser.accept("restrict") || parser.accept({"no", "action"}); }

Constraint::OnDelete parse_on_delete(Parser& parser) {
  if (parser.accept("cascade")) return Constraint::OnDelete::kCascade;
  if (parser.accept({"set", "null"})) return Constraint::OnDelete::kSetNull;
  if (parser.is("set")) parser.refuse("ON DELETE SET DEFAULT");
  if (!accept_refusal(parser)) parser.fail("CASCADE, SET NULL, RESTRICT or NO ACTION");
  return Constraint::OnDelete::kRefuse;
}

void parse_references(Parser& parser, Constraint& constraint) {
  parser.expect("references");
  constraint.parent = parse_path(parser, "a table name");
  if (parser.is("(")) constraint.parent_columns = parse_column_names(parser);
  if (parser.accept("match") && !parser.accept("simple")) parser.refuse("MATCH FULL or PARTIAL");
  while (parser.is("on")) {
    parser.advance();
    if (parser.accept("delete")) {
      constraint.on_delete = parse_on_delete(parser);
      continue;
    }
    parser.expect("update");
    if (!accept_refusal(parser)) parser.refuse("any ON UPDATE but RESTRICT or NO ACTION");
  }
}

Name parse_constraint_name(Parser& parser) {
  return parser.accept("constraint") ? parser.expect_name("a constraint name") : Name();
}

bool starts_constraint(const Parser& parser) {
  return parser.is_any({"constraint", "check", "primary", "unique", "foreign"});
}

// `column` is the one that the constraint is written after, or null.
Constraint parse_constraint(Parser& parser, Name name, const Name* column) {
  const std::uint32_t begin = parser.begin();
  Constraint constraint{.name = std::move(name)};
  if (parser.accept("check")) {
    parser.expect("(");
    constraint.check = parse_stored(parser, Precedence::kOr, "CHECK");
    parser.expect(")");
  } else {
    if (parser.accept("unique")) {
      constraint.kind = Constraint::Kind::kUnique;
    } else if (parser.accept({"primary", "key"})) {
      constraint.kind = Constraint::Kind::kPrimaryKey;
    } else if (column ? parser.is("references") : parser.accept({"foreign", "key"})) {
      constraint.kind = Constraint::Kind::kForeignKey;
    } else {
      parser.fail("CHECK, UNIQUE, PRIMARY KEY or FOREIGN KEY");
    }
    if (parser.is("nulls")) parser.refuse("NULLS [NOT] DISTINCT");
    constraint.columns = column ? std::vector{*column} : parse_column_names(parser);
    if (constraint.kind == Constraint::Kind::kForeignKey) parse_references(parser, constraint);
  }
  parser.refuse_any({"deferrable"});
  parser.accept({"not", "deferrable"});
  constraint.span = parser.span_from(begin);
  return constraint;
}

ColumnDefinition parse_column(Parser& parser, std::vector<Constraint>& constraints) {
  ColumnDefinition column{.name = parser.expect_name("a column name")};
  if (!parser.is_any({"as", "generated"})) column.type = parse_type(parser).type;
  while (true) {
    Name name = parse_constraint_name(parser);
    parser.refuse_any({"collate"});
    if (parser.is_any({"as", "generated"})) parser.refuse("a generated column");
    if (parser.is("using")) parser.refuse("USING COMPRESSION");
    if (parser.accept("not")) {
      parser.expect("null");
      column.not_null = true;
    } else if (!column.default_value.tree && parser.accept("default")) {
      // NOT NULL after the value is a constraint, and no operator.
      column.default_value = parse_stored(parser, Precedence::kComparison, "DEFAULT");
    } else if (!parser.accept("null")) {
      if (name.text.empty() && !parser.is_any({"check", "primary", "unique", "references"})) return column;
      constraints.push_back(parse_constraint(parser, std::move(name), &column.name));
    }
  }
}

Constraint parse_table_constraint(Parser& parser) {
  return parse_constraint(parser, parse_constraint_name(parser), nullptr);
}

Alter::Action parse_add(Parser& parser) {
  if (starts_constraint(parser)) return AddConstraint{parse_table_constraint(parser)};
  parser.accept("column");
  AddColumn add{.if_not_exists = parser.accept({"if", "not", "exists"})};
  add.column = parse_column(parser, add.constraints);
  return add;
}

Alter::Action parse_removal(Parser& parser) {
  const bool is_constraint = parser.accept("constraint");
  if (!is_constraint) parser.accept("column");
  const bool if_exists = parser.accept({"if", "exists"});
  Name name = parser.expect_name(is_constraint ? "a constraint name" : "a column name");
  const bool cascade = !parser.accept("restrict") && parser.accept("cascade");
  if (is_constraint) return DropConstraint{std::move(name), if_exists, cascade};
  return DropColumn{std::move(name), if_exists, cascade};
}

Alter::Action parse_column_change(Parser& parser) {
  parser.accept("column");
  Name column = parser.expect_name("a column name");
  if (parser.accept({"set", "default"})) {
    return SetDefault{std::move(column), parse_stored(parser, Precedence::kOr, "DEFAULT")};
  }
  if (parser.accept({"drop", "default"})) return SetDefault{std::move(column)};
  if (parser.accept({"set", "not", "null"})) return SetNotNull{std::move(column), true};
  if (parser.accept({"drop", "not", "null"})) return SetNotNull{std::move(column), false};
  if (!parser.accept("type") && !parser.accept({"set", "data", "type"}) && !parser.accept({"set", "type"})) {
    parser.fail("TYPE, SET or DROP DEFAULT, or SET or DROP NOT NULL");
  }
  SetColumnType change{column};
  if (!parser.is("using")) change.type = parse_type(parser).type;
  parser.refuse_any({"collate"});
  change.conversion =
      parser.accept("using") ? parse_expression(parser) : make_expression(ColumnName{{{column}}}, column.span);
  return change;
}

RenameColumn parse_column_renaming(Parser& parser) {
  if (parser.is("constraint")) parser.refuse("RENAME CONSTRAINT");
  parser.accept("column");
  RenameColumn rename{parser.expect_name("a column name")};
  parser.expect("to");
  rename.new_name = parser.expect_name("a new name");
  return rename;
}

}  // namespace

void refuse_parameters(const Parser& parser, SourceSpan span, std::string_view place) {
  if (parser.parameter_names.empty()) return;
  throw Error(ErrorCode::kInvalidQuery, "{} cannot contain parameters", place).at(span);
}

void parse_table_elements(Parser& parser, CreateTable& create) {
  parse_parenthesized_list(parser, [&] {
    if (starts_constraint(parser)) {
      create.constraints.push_back(parse_table_constraint(parser));
    } else {
      create.columns.push_back(parse_column(parser, create.constraints));
    }
  });
}

std::vector<StoredSortKey> accept_sorted_by(Parser& parser) {
  std::vector<StoredSortKey> keys;
  if (!parser.accept("sorted")) return keys;
  parser.expect("by");
  parse_parenthesized_list(parser, [&] {
    StoredExpression value = parse_stored(parser, Precedence::kOr, "SORTED BY");
    OrderKey direction;
    parse_direction(parser, direction);
    keys.push_back({std::move(value), direction.descending, direction.nulls_first.value_or(false)});
  });
  return keys;
}

Alter::Action parse_table_alteration(Parser& parser) {
  if (parser.accept("add")) return parse_add(parser);
  if (parser.accept("drop")) return parse_removal(parser);
  if (parser.accept("alter")) return parse_column_change(parser);
  if (parser.accept("rename")) return parse_column_renaming(parser);
  if (parser.is("sorted", 1) && parser.accept("set")) return SetSortedBy{accept_sorted_by(parser)};
  if (parser.is("sorted", 1) && parser.accept("reset")) {
    parser.advance();
    parser.expect("by");
    return SetSortedBy{};
  }
  if (parser.is_any({"set", "reset"})) parser.refuse(parser.is("partitioned", 1) ? "PARTITIONED BY" : "a table option");
  parser.fail("ADD, DROP, ALTER or RENAME");
}

}  // namespace tiercel::syntax
