// INSERT, UPDATE, DELETE, TRUNCATE and MERGE.
#include "parser/changes.h"

#include <algorithm>

#include "parser/grammar.h"

namespace tiercel::syntax {
namespace {

enum class BareAlias : std::uint8_t { kNo, kAllowed };

void parse_target(Parser& parser, Change& change, BareAlias bare_alias) {
  change.table = parse_path(parser, "a table name");
  if (parser.accept("as") || (bare_alias == BareAlias::kAllowed && parser.is_name() && !parser.is("set"))) {
    change.alias = parser.expect_name("a table name");
  }
}

ExpressionPtr parse_optional(Parser& parser, std::string_view keyword) {
  return parser.accept(keyword) ? parse_expression(parser) : nullptr;
}

Name parse_assigned_column(Parser& parser) {
  Name column = parser.expect_name("a column name");
  if (parser.is(".")) {
    throw Error(ErrorCode::kSyntax, "a column to SET cannot be qualified")
        .at(column.span)
        .hint("write the column's name alone");
  }
  return column;
}

std::vector<Assignment> parse_assignments(Parser& parser) {
  std::vector<Assignment> assignments;
  do {
    Assignment& assignment = assignments.emplace_back();
    assignment.columns = parser.is("(") ? parse_column_names(parser) : std::vector{parse_assigned_column(parser)};
    parser.expect("=");
    assignment.value = parse_expression(parser);
  } while (list_continues(parser));
  return assignments;
}

// After ON CONFLICT.
void parse_on_conflict(Parser& parser, OnConflict& conflict) {
  if (parser.is("(")) {
    conflict.columns = parse_column_names(parser);
    if (parser.is("where")) parser.refuse("a WHERE that names a partial index");
  } else if (parser.accept({"on", "constraint"})) {
    conflict.constraint = parser.expect_name("a constraint name");
  }
  parser.expect("do");
  if (parser.accept("nothing")) return;
  if (!parser.accept("update")) parser.fail("NOTHING or UPDATE");
  parser.expect("set");
  conflict.action = OnConflict::Action::kUpdate;
  conflict.assignments = parse_assignments(parser);
  conflict.where = parse_optional(parser, "where");
}

Insert parse_insert(Parser& parser, Change& change) {
  Insert insert;
  if (const std::uint32_t begin = parser.begin(); parser.accept("or")) {
    const bool replaces = parser.accept("replace");
    if (!replaces && !parser.accept("ignore")) parser.fail("REPLACE or IGNORE");
    insert.on_conflict = OnConflict{.action = replaces ? OnConflict::Action::kReplace : OnConflict::Action::kNothing,
                                    .span = parser.span_from(begin)};
  }
  parser.expect("into");
  parse_target(parser, change, BareAlias::kNo);
  insert.by_name = parser.accept({"by", "name"});
  if (!insert.by_name) {
    parser.accept({"by", "position"});
    if (parser.is("(") && !starts_query(parser, 1)) insert.columns = parse_column_names(parser);
  }
  if (!insert.columns.empty() || !parser.accept({"default", "values"})) insert.query = parse_query(parser);

  if (const std::uint32_t begin = parser.begin(); parser.accept("on")) {
    parser.expect("conflict");
    const SourceSpan span = parser.span_from(begin);
    if (insert.on_conflict) {
      throw Error(ErrorCode::kSyntax, "OR REPLACE and OR IGNORE cannot be combined with ON CONFLICT").at(span);
    }
    insert.on_conflict = OnConflict{.span = span};
    parse_on_conflict(parser, *insert.on_conflict);
  }
  return insert;
}

Update parse_update(Parser& parser, Change& change) {
  parse_target(parser, change, BareAlias::kAllowed);
  parser.expect("set");
  Update update{parse_assignments(parser)};
  if (parser.accept("from")) update.from = parse_tables(parser);
  update.where = parse_optional(parser, "where");
  return update;
}

Delete parse_delete(Parser& parser, Change& change) {
  parser.expect("from");
  parse_target(parser, change, BareAlias::kAllowed);
  Delete removal;
  if (parser.accept("using")) removal.from = parse_tables(parser);
  removal.where = parse_optional(parser, "where");
  return removal;
}

MergeClause::Match parse_match(Parser& parser) {
  const bool negated = parser.accept("not");
  parser.expect("matched");
  if (!negated) return MergeClause::Match::kBoth;
  if (parser.accept({"by", "source"})) return MergeClause::Match::kOnlyTarget;
  parser.accept({"by", "target"});
  return MergeClause::Match::kOnlySource;
}

MergeClause::Copy parse_copy(Parser& parser) {
  const bool by_name = parser.accept({"by", "name"});
  if (!by_name) parser.accept({"by", "position"});
  parser.accept("*");
  return by_name ? MergeClause::Copy::kByName : MergeClause::Copy::kByPosition;
}

void parse_merge_update(Parser& parser, MergeClause& clause) {
  if (parser.accept("set") && !parser.is("*")) {
    clause.assignments = parse_assignments(parser);
  } else {
    clause.copy = parse_copy(parser);
  }
}

void parse_merge_insert(Parser& parser, MergeClause& clause) {
  if (parser.accept({"default", "values"})) return;
  if (!parser.is_any({"(", "values"})) {
    clause.copy = parse_copy(parser);
    return;
  }
  if (parser.is("(")) clause.columns = parse_column_names(parser);
  parser.expect("values");
  clause.values = parse_parenthesized_expressions(parser);
}

void parse_merge_action(Parser& parser, MergeClause& clause) {
  using Action = MergeClause::Action;
  if (clause.match == MergeClause::Match::kOnlySource && parser.is_any({"update", "delete"})) {
    throw Error(ErrorCode::kSyntax, "WHEN NOT MATCHED has no row of the target to update or delete").at(parser.span());
  }
  if (parser.accept("update")) {
    clause.action = Action::kUpdate;
    parse_merge_update(parser, clause);
  } else if (parser.accept("insert")) {
    clause.action = Action::kInsert;
    parse_merge_insert(parser, clause);
  } else if (parser.accept("delete")) {
    clause.action = Action::kDelete;
  } else if (parser.accept("error")) {
    clause.action = Action::kError;
    if (!parser.at_end() && !parser.is_any({";", "when", "returning"})) clause.message = parse_expression(parser);
  } else if (!parser.accept({"do", "nothing"})) {
    parser.fail("UPDATE, INSERT, DELETE, ERROR or DO NOTHING");
  }
}

MergeClause parse_merge_clause(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  parser.expect("when");
  MergeClause clause{.match = parse_match(parser)};
  clause.condition = parse_optional(parser, "and");
  clause.heading = parser.text_from(begin);
  parser.expect("then");
  parse_merge_action(parser, clause);
  clause.span = parser.span_from(begin);
  return clause;
}

Merge parse_merge(Parser& parser, Change& change) {
  parser.expect("into");
  parse_target(parser, change, BareAlias::kAllowed);
  parser.expect("using");
  Merge merge{parse_table(parser)};
  if (parser.accept("using")) {
    merge.using_columns = parse_column_names(parser);
  } else if (parser.accept("on")) {
    merge.condition = parse_expression(parser);
  } else {
    parser.fail("ON or USING");
  }
  std::vector<MergeClause::Match> exhausted;
  do {
    const MergeClause& clause = merge.clauses.emplace_back(parse_merge_clause(parser));
    if (std::ranges::count(exhausted, clause.match) > 0) {
      throw Error(ErrorCode::kSyntax, "this clause is unreachable, after one of its kind that has no condition")
          .at(clause.span);
    }
    if (!clause.condition) exhausted.push_back(clause.match);
  } while (parser.is("when"));
  return merge;
}

}  // namespace

bool starts_change(const Parser& parser) { return parser.is_any({"insert", "update", "delete", "truncate", "merge"}); }

ChangeStatement parse_change(Parser& parser, std::vector<std::unique_ptr<CommonTable>> with) {
  const auto change = std::make_shared<Change>();
  change->with = std::move(with);
  if (parser.accept("truncate")) {
    parser.accept("table");
    change->table = parse_path(parser, "a table name");
    change->action = Delete{};
    return {change};
  }
  if (parser.accept("insert")) {
    change->action = parse_insert(parser, *change);
  } else if (parser.accept("update")) {
    change->action = parse_update(parser, *change);
  } else if (parser.accept("delete")) {
    change->action = parse_delete(parser, *change);
  } else {
    parser.expect("merge");
    change->action = parse_merge(parser, *change);
  }
  if (parser.accept("returning")) change->returning = parse_select_items(parser);
  return {change};
}

}  // namespace tiercel::syntax
