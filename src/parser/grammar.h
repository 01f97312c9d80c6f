// The rules of the grammar that its files share. Each takes its tokens from the front of the stream, or throws.
// No rule backtracks, so parsing takes linear time.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "common/function_ref.h"
#include "parser/syntax.h"
#include "parser/token_stream.h"

namespace tiercel::syntax {

struct Statement;

struct Parser : TokenStream {
  using TokenStream::TokenStream;

  // Of the current statement.
  std::vector<std::string> parameter_names;
  // Of the innermost FROM, so far.
  std::size_t unnamed_subquery_count = 0;
  // Those in scope, innermost last. One whose query is null is recursive and still being parsed.
  std::vector<CommonTable*> common_tables;
  // Each OVER of the queries that are still being parsed, since a WINDOW clause may yet follow.
  std::vector<std::shared_ptr<Window>> unresolved_windows;
};

// From the loosest to the tightest.
enum class Precedence : std::uint8_t {
  kOr,
  kAnd,
  kNot,
  kIs,
  kComparison,
  kMembership,  // BETWEEN, IN, LIKE.
  kOther,       // || and the bit operators.
  kSum,
  kProduct,
  kPower,
  kSign,
};

// expressions.cpp
// Stops before an operator that is looser than `loosest`.
ExpressionPtr parse_expression(Parser& parser, Precedence loosest = Precedence::kOr);
// (a, b, c)
ExpressionList parse_parenthesized_expressions(Parser& parser);

// operands.cpp
// What operators apply to: by itself, and with any casts and chained calls after it.
ExpressionPtr parse_primary(Parser& parser);
ExpressionPtr parse_operand(Parser& parser);

// calls.cpp
// From the "(" on. `receiver` is the x of x.f(y), or null.
ExpressionPtr parse_call(Parser& parser, Name name, ExpressionPtr receiver, std::uint32_t begin);
// EXTRACT, SUBSTRING, TRIM and POSITION, whose arguments are set apart by keywords. Null if none of them comes next.
ExpressionPtr parse_keyword_call(Parser& parser);
// From the word INTERVAL on.
ExpressionPtr parse_interval_literal(Parser& parser);
// Takes DAY, YEARS or the like, if one comes next.
bool accept_interval_unit(Parser& parser);

// nested_literals.cpp
// Whether a list, a struct, a map or a lambda comes next.
bool starts_nested_literal(const Parser& parser);
ExpressionPtr parse_nested_literal(Parser& parser);

// type_names.cpp
TypeName parse_type(Parser& parser);

// group_by.cpp
void parse_group_by(Parser& parser, Select& select);

// queries.cpp
// Whether the tokens from `ahead` on are a query, rather than an expression or a join.
bool starts_query(const Parser& parser, std::size_t ahead = 0);
QueryPtr parse_query(Parser& parser);
// Takes a comma, and says whether the list goes on: a comma may follow its last item.
bool list_continues(Parser& parser);
// What follows SELECT or RETURNING, and what follows FROM.
std::vector<SelectItem> parse_select_items(Parser& parser);
std::vector<TablePtr> parse_tables(Parser& parser);
QueryPtr parse_parenthesized_query(Parser& parser);
// From the word VALUES on.
QueryPtr parse_values(Parser& parser);
// Empty unless WITH comes next. It leaves the tables in Parser::common_tables.
std::vector<std::unique_ptr<CommonTable>> parse_with(Parser& parser);
QueryPtr parse_query_after_with(Parser& parser, std::vector<std::unique_ptr<CommonTable>> with, std::uint32_t begin);

// From the word BY on, within a call or a window.
std::vector<OrderKey> parse_call_order(Parser& parser);
// ASC or DESC, and NULLS FIRST or LAST, where they are given.
void parse_direction(Parser& parser, OrderKey& key);

// windows.cpp
// After the word OVER, and after the word WINDOW.
std::shared_ptr<const Window> parse_over(Parser& parser);
void parse_window_clause(Parser& parser, Select& select);
// Links Parser::unresolved_windows from `first` on to the definitions of `select`, which may be null.
void resolve_windows(Parser& parser, std::size_t first, const Select* select);

// tables.cpp
// One item of FROM, with its joins.
TablePtr parse_table(Parser& parser);
// From after the name on. The arguments may be left out.
TableCall parse_table_call(Parser& parser, Name name);

// samples.cpp
// After TABLESAMPLE or USING SAMPLE.
Sample parse_sample(Parser& parser);

// changes.cpp
bool starts_change(const Parser& parser);
ChangeStatement parse_change(Parser& parser, std::vector<std::unique_ptr<CommonTable>> with);

// statements.cpp
Statement parse_statement(Parser& parser);

// grammar.cpp
// Items between commas, in parentheses. A comma may follow the last.
void parse_parenthesized_list(Parser& parser, FunctionRef<void()> parse_item);
std::vector<Name> parse_column_names(Parser& parser);
Path parse_path(Parser& parser, std::string_view what);
// name: before a table or an item of SELECT. Empty if there is none.
Name parse_prefix_alias(Parser& parser);

ExpressionPtr make_expression(Expression::Node node, SourceSpan span, ExpressionList arguments = {});
ExpressionPtr make_call_expression(std::string name, SourceSpan span, ExpressionList arguments);
ExpressionPtr make_cast_expression(Type type, ExpressionPtr argument);

template <typename... Operands>
ExpressionList list_of(Operands... operands) {
  ExpressionList list;
  list.reserve(sizeof...(operands));
  (list.push_back(std::move(operands)), ...);
  return list;
}

}  // namespace tiercel::syntax
