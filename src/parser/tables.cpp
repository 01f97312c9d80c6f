// The items of FROM, and joins.
#include <optional>

#include "parser/grammar.h"

namespace tiercel::syntax {
namespace {

TablePtr make_table(Table::Node node, SourceSpan span) { return std::make_unique<Table>(std::move(node), span); }

// The binder needs the count before it meets the first mention, to decide whether to share the table's rows.
void count_mention(Parser& parser, const Name& name) {
  for (auto table = parser.common_tables.rbegin(); table != parser.common_tables.rend(); ++table) {
    if (!equal_ignoring_case((*table)->name.text, name.text)) continue;
    if ((*table)->query) ++(*table)->mention_count;
    return;
  }
}

Table::Node parse_table_source(Parser& parser) {
  parser.accept("lateral");  // Any item may refer to those before it.
  if (parser.is("values") && parser.is("(", 1)) return TableQuery{parse_values(parser)};
  if (parser.is("(") && starts_query(parser, 1)) return TableQuery{parse_parenthesized_query(parser)};
  if (parser.accept("(")) {
    TableGroup group{parse_table(parser)};
    parser.expect(")");
    return group;
  }
  if (parser.is("glob") && parser.is("(", 1)) return parse_table_call(parser, parser.take_name());  // Also an operator.
  Path path = parse_path(parser, "a table name");
  if (parser.is("(")) return parse_table_call(parser, std::move(path.parts.back()));
  if (path.parts.size() == 1) count_mention(parser, path.parts.front());
  return TableName{std::move(path)};
}

TablePtr parse_single_table(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  Name alias = parse_prefix_alias(parser);
  Table::Node source = parse_table_source(parser);
  TablePtr table = make_table(std::move(source), parser.span_from(begin));
  if (alias.text.empty() && (parser.accept("as") || parser.is_name())) {
    alias = parser.expect_name("a table name");
    if (parser.is("(")) table->column_aliases = parse_column_names(parser);
  }
  auto* subquery = std::get_if<TableQuery>(&table->node);
  if (subquery && alias.text.empty()) subquery->unnamed_number = ++parser.unnamed_subquery_count;
  table->alias = std::move(alias);
  if (parser.accept("tablesample")) table->sample = parse_sample(parser);
  parser.refuse_any({"pivot", "unpivot", "at"});
  return table;
}

// Takes the words of a join, up to and with JOIN.
std::optional<Join> accept_join_words(Parser& parser) {
  Join join{.natural = parser.accept("natural")};
  join.as_of = !join.natural && parser.accept("asof");
  const bool has_prefix = join.natural || join.as_of;
  if (parser.is_any({"left", "right", "full"})) {
    join.kind = parser.is("left") ? Join::Kind::kLeft : parser.is("right") ? Join::Kind::kRight : Join::Kind::kFull;
    parser.advance();
    parser.accept("outer");
  } else if (parser.accept("semi")) {
    join.kind = Join::Kind::kSemi;
  } else if (parser.accept("anti")) {
    join.kind = Join::Kind::kAnti;
  } else if (!has_prefix && parser.accept("cross")) {
    join.kind = Join::Kind::kCross;
  } else if (!has_prefix && parser.accept("positional")) {
    join.kind = Join::Kind::kPositional;
  } else if (!parser.accept("inner") && !has_prefix && !parser.is("join")) {
    return std::nullopt;
  }
  parser.expect("join");
  if (parser.is("by")) parser.refuse("JOIN BY");
  return join;
}

void parse_join_rest(Parser& parser, Join& join) {
  if (join.natural || join.kind == Join::Kind::kCross || join.kind == Join::Kind::kPositional) {
    const Parser::Nesting nesting(parser);
    join.right = parse_single_table(parser);
    return;
  }
  // In a JOIN b JOIN c ON x ON y, the first ON belongs to the second JOIN.
  join.right = parse_table(parser);
  if (parser.accept("on")) {
    join.condition = parse_expression(parser);
  } else if (parser.accept("using")) {
    join.using_columns = parse_column_names(parser);
  } else {
    parser.fail("ON or USING");
  }
}

}  // namespace

TableCall parse_table_call(Parser& parser, Name name) {
  TableCall call{std::move(name)};
  if (parser.is("(") && !parser.accept({"(", ")"})) {
    parse_parenthesized_list(parser, [&] {
      TableCall::Argument& argument = call.arguments.emplace_back();
      if (parser.is_label() && parser.is_any({"=", ":=", "=>"}, 1)) {
        argument.name = parser.take_name();
        parser.advance();
      }
      argument.value = parse_expression(parser);
    });
  }
  call.with_ordinality = parser.accept({"with", "ordinality"});
  return call;
}

TablePtr parse_table(Parser& parser) {
  const Parser::Nesting nesting(parser);
  TablePtr table = parse_single_table(parser);
  std::size_t join_count = 0;
  for (std::uint32_t begin = parser.begin(); std::optional<Join> join = accept_join_words(parser);
       begin = parser.begin()) {
    if (++join_count % 2 == 0) parser.push_down();  // Two make a level, so that 1,000 tables are well within the limit.
    join->left = std::move(table);
    parse_join_rest(parser, *join);
    table = make_table(std::move(*join), parser.span_from(begin));
  }
  return table;
}

}  // namespace tiercel::syntax
