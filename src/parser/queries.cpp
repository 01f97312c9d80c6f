// SELECT, VALUES, set operations, WITH, ORDER BY and LIMIT.
#include <algorithm>

#include "common/keywords.h"
#include "parser/definition_grammar.h"

namespace tiercel::syntax {
namespace {

QueryPtr make_query(Query::Body body, SourceSpan span) { return std::make_unique<Query>(std::move(body), span); }

SelectItem parse_select_item(Parser& parser) {
  SelectItem item;
  if (parser.is_name()) item.alias = parse_prefix_alias(parser);
  item.expression = parse_expression(parser);
  if (!item.alias.text.empty()) return item;
  if (parser.accept("as")) {
    item.alias = parser.expect_label("a column name");
  } else if (parser.is_name() && !alias_needs_as(parser.peek().text) && !item.expression->as<Star>()) {
    item.alias = parser.take_name();
  }
  return item;
}

void parse_select_list(Parser& parser, Select& select) {
  select.distinct = parser.accept("distinct");
  if (select.distinct && parser.accept("on")) select.distinct_on = parse_parenthesized_expressions(parser);
  if (!select.distinct) parser.accept("all");
  select.items = parse_select_items(parser);
  if (parser.is("into")) parser.refuse("SELECT INTO");
}

void parse_from(Parser& parser, Select& select) {
  if (parser.accept("from")) select.from = parse_tables(parser);
}

QueryPtr parse_select(Parser& parser) {
  const SourceSpan first_word = parser.span();
  const std::size_t windows_outside = parser.unresolved_windows.size();
  Select select;
  if (parser.accept("table")) select.from.push_back(parse_table(parser));
  parse_from(parser, select);
  if (parser.accept("select")) {
    parse_select_list(parser, select);
    if (select.from.empty()) parse_from(parser, select);
  } else if (select.from.empty()) {
    parser.refuse_any({"pivot", "unpivot", "pivot_wider", "pivot_longer"});
    parser.fail("a query");
  } else {
    select.items.push_back({make_expression(Star{}, first_word)});
  }
  if (parser.accept("where")) select.where = parse_expression(parser);
  if (parser.accept("group")) parse_group_by(parser, select);
  if (parser.accept("having")) select.having = parse_expression(parser);
  if (parser.accept("window")) parse_window_clause(parser, select);
  if (parser.accept("qualify")) select.qualify = parse_expression(parser);
  resolve_windows(parser, windows_outside, &select);
  if (parser.accept({"using", "sample"})) select.sample = parse_sample(parser);
  return make_query(std::move(select), parser.span_from(first_word.begin));
}

QueryPtr parse_simple_query(Parser& parser) {
  if (parser.is("(")) return parse_parenthesized_query(parser);
  if (parser.is_any({"describe", "show"})) return parse_show(parser);
  if (parser.is("summarize")) return parse_summarize(parser);
  return parser.is("values") ? parse_values(parser) : parse_select(parser);
}

// A run of one operator becomes one node.
QueryPtr parse_set_operations(Parser& parser, bool intersections_only) {
  const std::uint32_t begin = parser.begin();
  const auto parse_operand = [&] {
    return intersections_only ? parse_simple_query(parser) : parse_set_operations(parser, true);
  };
  QueryPtr left = parse_operand();
  SetOperation* run = nullptr;
  while (intersections_only ? parser.is("intersect") : parser.is_any({"union", "except"})) {
    using Kind = SetOperation::Kind;
    const Kind kind = intersections_only ? Kind::kIntersect : parser.is("union") ? Kind::kUnion : Kind::kExcept;
    parser.advance();
    const bool all = parser.accept("all");
    if (!all) parser.accept("distinct");
    const bool by_name = kind == Kind::kUnion && parser.accept({"by", "name"});
    if (!run || run->kind != kind || run->all != all || run->by_name != by_name) {
      parser.push_down();
      SetOperation operation{kind, all, by_name};
      operation.operands.push_back(std::move(left));
      left = make_query(std::move(operation), {});
      run = &std::get<SetOperation>(left->body);
    }
    // Its own level, so that the depths of a run's operands do not add up.
    const Parser::Nesting nesting(parser);
    run->operands.push_back(parse_operand());
    left->span = parser.span_from(begin);
  }
  return left;
}

std::vector<OrderKey> parse_order_by(Parser& parser) {
  parser.expect("by");
  std::vector<OrderKey> keys;
  const bool all = parser.accept("all") || parser.accept("*");
  do {
    OrderKey& key = keys.emplace_back();
    if (!all) key.expression = parse_expression(parser);
    parse_direction(parser, key);
  } while (!all && list_continues(parser));
  return keys;
}

void parse_limit(Parser& parser, Query& query) {
  const SourceSpan span = parser.span();
  if (parser.accept("all")) {
    query.limit = make_expression(Literal{}, span);
  } else {
    query.limit = parse_expression(parser);
    query.limit_is_percentage = parser.accept("%") || parser.accept("percent");
  }
}

bool accept_rows(Parser& parser) { return parser.accept("row") || parser.accept("rows"); }

// FETCH FIRST [count] ROWS ONLY
ExpressionPtr parse_fetch(Parser& parser) {
  if (!parser.accept("next")) parser.expect("first");
  ExpressionPtr count = parser.is_any({"row", "rows"})
                            ? make_expression(Literal{Value::integral(TypeId::kInteger, 1), "1"}, parser.span())
                            : parse_expression(parser);
  if (!accept_rows(parser)) parser.fail("ROWS");
  if (parser.is("with")) parser.refuse("FETCH WITH TIES");
  parser.expect("only");
  return count;
}

void parse_modifiers(Parser& parser, Query& query) {
  const std::size_t windows_outside = parser.unresolved_windows.size();
  if (parser.accept("order")) query.order_by = parse_order_by(parser);
  while (true) {
    if (!query.limit && parser.accept("limit")) {
      parse_limit(parser, query);
    } else if (!query.limit && parser.accept("fetch")) {
      query.limit = parse_fetch(parser);
    } else if (!query.offset && parser.accept("offset")) {
      query.offset = parse_expression(parser);
      accept_rows(parser);
    } else {
      break;
    }
  }
  resolve_windows(parser, windows_outside, std::get_if<Select>(&query.body));
  if (parser.is("for")) parser.refuse("a locking clause");
}

std::unique_ptr<CommonTable> parse_common_table(Parser& parser, bool recursive) {
  auto table = std::make_unique<CommonTable>();
  table->name = parser.expect_name("a table name");
  if (parser.is("(")) table->column_names = parse_column_names(parser);
  table->is_recursive = recursive;
  if (parser.is("using")) parser.refuse("USING KEY");
  parser.expect("as");
  table->not_materialized = parser.accept({"not", "materialized"});
  if (!table->not_materialized) parser.accept("materialized");
  if (parser.is_any({"insert", "update", "delete", "merge", "copy"}, 1)) parser.refuse("changing data in WITH");
  if (recursive) parser.common_tables.push_back(table.get());
  table->query = parse_parenthesized_query(parser);
  if (!recursive) parser.common_tables.push_back(table.get());
  return table;
}

}  // namespace

bool list_continues(Parser& parser) {
  return parser.accept(",") && !parser.at_end() &&
         !parser.is_any({")", ";", "from", "where", "group", "having", "window", "qualify", "order", "limit", "offset",
                         "union", "except", "intersect", "returning", "when"});
}

std::vector<SelectItem> parse_select_items(Parser& parser) {
  std::vector<SelectItem> items;
  do {
    items.push_back(parse_select_item(parser));
  } while (list_continues(parser));
  return items;
}

std::vector<TablePtr> parse_tables(Parser& parser) {
  const std::size_t unnamed_outside = std::exchange(parser.unnamed_subquery_count, 0);
  std::vector<TablePtr> tables;
  do {
    if (tables.size() % 2 == 1) parser.push_down();  // Two make a level, as in a chain of joins.
    tables.push_back(parse_table(parser));
  } while (list_continues(parser));
  parser.unnamed_subquery_count = unnamed_outside;
  return tables;
}

bool starts_query(const Parser& parser, std::size_t ahead) {
  for (; parser.is("(", ahead); ++ahead) {
    if (!parser.is_any({")", "union", "except", "intersect", "order", "limit", "offset", "fetch"},
                       parser.after_parentheses(ahead))) {
      return false;
    }
  }
  return parser.is_any({"select", "from", "with", "table", "describe", "show", "summarize", "pivot", "unpivot"},
                       ahead) ||
         (parser.is("values", ahead) && parser.is("(", ahead + 1));
}

std::vector<OrderKey> parse_call_order(Parser& parser) {
  const SourceSpan span = parser.span();
  std::vector<OrderKey> keys = parse_order_by(parser);
  if (!keys[0].expression) throw Error(ErrorCode::kSyntax, "only a query can ORDER BY ALL").at(span);
  return keys;
}

void parse_direction(Parser& parser, OrderKey& key) {
  key.descending = parser.accept("desc") || parser.accept("descending");
  if (!key.descending && !parser.accept("asc")) parser.accept("ascending");
  if (parser.accept("nulls")) {
    if (!parser.is_any({"first", "last"})) parser.fail("FIRST or LAST");
    key.nulls_first = parser.is("first");
    parser.advance();
  }
}

QueryPtr parse_values(Parser& parser) {
  const std::uint32_t begin = parser.begin();
  parser.expect("values");
  ValuesList values;
  do {
    const std::uint32_t row_begin = parser.begin();
    values.rows.push_back(parse_parenthesized_expressions(parser));
    if (values.rows.back().size() != values.rows.front().size()) {
      throw Error(ErrorCode::kSyntax,
                  "VALUES lists must all be the same length: this has {} values and the first has {}",
                  values.rows.back().size(), values.rows.front().size())
          .at(parser.span_from(row_begin));
    }
  } while (parser.accept(",") && parser.is("("));
  return make_query(std::move(values), parser.span_from(begin));
}

std::vector<std::unique_ptr<CommonTable>> parse_with(Parser& parser) {
  std::vector<std::unique_ptr<CommonTable>> tables;
  if (!parser.accept("with")) return tables;
  const bool recursive = !parser.is("as", 1) && parser.accept("recursive");
  do {
    tables.push_back(parse_common_table(parser, recursive));
  } while (parser.accept(",") && parser.is_name());
  return tables;
}

QueryPtr parse_query_after_with(Parser& parser, std::vector<std::unique_ptr<CommonTable>> with, std::uint32_t begin) {
  QueryPtr query = parse_set_operations(parser, false);
  const bool has_modifiers = parser.is_any({"order", "limit", "offset", "fetch"});
  if ((has_modifiers && query->has_modifiers()) || (!with.empty() && !query->with.empty())) {
    query = make_query(NestedQuery{std::move(query)}, {});
  }
  parse_modifiers(parser, *query);
  parser.common_tables.resize(parser.common_tables.size() - with.size());
  if (!with.empty()) query->with = std::move(with);
  query->span = parser.span_from(begin);
  return query;
}

QueryPtr parse_query(Parser& parser) {
  const Parser::Nesting nesting(parser);
  const std::uint32_t begin = parser.begin();
  return parse_query_after_with(parser, parse_with(parser), begin);
}

QueryPtr parse_parenthesized_query(Parser& parser) {
  parser.expect("(");
  QueryPtr query = parse_query(parser);
  parser.expect(")");
  return query;
}

}  // namespace tiercel::syntax
