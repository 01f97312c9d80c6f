// The syntax tree: what a statement says, with no name resolved.
//
// Spellings that mean the same are reduced to one, as DuckDB reduces them, because a result column is named after its
// expression. No tree is deeper than a small multiple of kMaxNestingDepth, so it can be destroyed recursively.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/error.h"
#include "types/frame_shape.h"
#include "types/value.h"

namespace tiercel::syntax {

struct Expression;
struct Query;
struct Table;
using ExpressionPtr = std::unique_ptr<Expression>;
using ExpressionList = std::vector<ExpressionPtr>;
using QueryPtr = std::unique_ptr<Query>;
using TablePtr = std::unique_ptr<Table>;

// Without its quotes. The text is empty where an optional name is missing.
struct Name {
  std::string text;
  SourceSpan span;
};

// database.schema.table.column, or the end of that.
struct Path {
  std::vector<Name> parts;

  const std::string& last() const { return parts.back().text; }
  SourceSpan span() const { return {parts.front().span.begin, parts.back().span.end}; }
};

std::vector<std::string> texts_of(const Path& path);

struct TypeName {
  Type type;
  std::string text;
};

// Expressions. Their operands are in Expression::arguments.

struct ColumnName {
  Path path;
};

// #1 is the first column of FROM.
struct ColumnPosition {
  std::size_t number = 0;
};

struct Star {
  struct Replacement {
    Name column;
    ExpressionPtr expression;
  };
  struct Rename {
    Path column;
    Name name;
  };
  Path table;  // No parts for a bare *.
  std::vector<Path> excluded;
  std::vector<Replacement> replaced;
  std::vector<Rename> renamed;
};

struct Literal {
  Value value;
  std::string number_text;  // A number as it was typed.
};

struct Parameter {
  std::size_t index = 0;
  std::string name;
};

// The word DEFAULT, as the new value of a column.
struct Default {};

// Prefix with one argument, and infix with two. Comparisons are operators, and LIKE is "~~".
struct Operator {
  std::string_view symbol;  // Static text.
};

struct OrderKey {
  ExpressionPtr expression;  // Null for ORDER BY ALL.
  bool descending = false;
  std::optional<bool> nulls_first;
};

struct Frame {
  FrameShape shape;
  ExpressionPtr start_offset;
  ExpressionPtr end_offset;
};

// What follows OVER, or one definition of a WINDOW clause.
struct Window {
  Name name;                  // Of a definition.
  Name base_name;             // The definition that it builds on.
  bool is_reference = false;  // OVER w, without parentheses.
  ExpressionList partition_by;
  std::vector<OrderKey> order_by;
  std::optional<Frame> frame;
  // The definitions that it inherits each part from, once its whole query is parsed.
  std::shared_ptr<const Window> partition_source;
  std::shared_ptr<const Window> order_source;
  std::shared_ptr<const Window> frame_source;

  const ExpressionList& partition_keys() const {
    return partition_source ? partition_source->partition_by : partition_by;
  }
  const std::vector<OrderKey>& order_keys() const { return order_source ? order_source->order_by : order_by; }
  // Null for the default frame.
  const Frame* frame_clause() const {
    const std::optional<Frame>& clause = frame_source ? frame_source->frame : frame;
    return clause ? &*clause : nullptr;
  }
};

// count(*) is "count_star", (a, b) is "row", [a, b] is "list_value", and {a: 1} is "struct_pack".
struct Call {
  Name name;  // In lower case.
  bool distinct = false;
  bool chained = false;  // Written x.f(y).
  ExpressionPtr filter;
  std::vector<OrderKey> order_by;  // Written after the arguments.
  bool ignore_nulls = false;
  std::shared_ptr<const Window> over;
  std::vector<std::string> argument_names;  // Of f(a := 1): one for each argument, or none.
};

// lambda x, y: body. The body is its argument.
struct Lambda {
  std::vector<Name> parameters;
};

// (x).name
struct FieldAccess {
  Name field;
};

struct Cast {
  TypeName target;
  bool is_try = false;
};

struct And {};
struct Or {};
struct Not {};

struct IsNull {
  bool negated = false;
};

// The value, and the lower and upper bounds.
struct Between {};

// The value, and then the list.
struct InList {};

// [operand,] when, then, when, then, ..., else.
struct Case {
  bool has_operand = false;
};

struct Subquery {
  // kAny has its left operand as argument. IN is = ANY, and ALL is NOT ANY of the opposite comparison.
  enum class Kind : std::uint8_t { kScalar, kExists, kAny, kArray };
  Kind kind = Kind::kScalar;
  std::string_view comparison;
  QueryPtr query;
};

struct Expression {
  using Node = std::variant<ColumnName, ColumnPosition, Star, Literal, Parameter, Default, Operator, Call, Cast, And,
                            Or, Not, IsNull, Between, InList, Case, Subquery, Lambda, FieldAccess>;
  Expression(Node node, ExpressionList arguments, SourceSpan span);
  ~Expression();

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&node);
  }

  Node node;
  ExpressionList arguments;
  SourceSpan span;
};

// What FROM lists.

// TABLESAMPLE and USING SAMPLE.
struct Sample {
  double amount = 0;
  bool is_percentage = false;
  bool is_exact = false;  // A reservoir sample. Otherwise each row has its own chance.
  std::optional<std::int64_t> seed;
};

// A table, a view, a common table or a file.
struct TableName {
  Path path;
};

struct TableCall {
  struct Argument {
    Name name;
    ExpressionPtr value;
  };
  Name name;
  std::vector<Argument> arguments;
  bool with_ordinality = false;
};

struct TableQuery {
  QueryPtr query;
  std::size_t unnamed_number = 0;  // Counts the subqueries without an alias in one FROM, from 1.
  bool described = false;          // DESCRIBE: the rows are its columns.
  bool summarized = false;         // SUMMARIZE: likewise.
};

// Joins in parentheses, which can have an alias.
struct TableGroup {
  TablePtr table;
};

struct Join {
  enum class Kind : std::uint8_t { kCross, kInner, kLeft, kRight, kFull, kSemi, kAnti, kPositional };
  Kind kind = Kind::kInner;
  bool natural = false;
  bool as_of = false;
  TablePtr left;
  TablePtr right;
  ExpressionPtr condition;
  std::vector<Name> using_columns;
};

struct Table {
  using Node = std::variant<TableName, TableCall, TableQuery, TableGroup, Join>;
  Table(Node node, SourceSpan span);
  ~Table();

  Node node;
  Name alias;
  std::vector<Name> column_aliases;
  std::optional<Sample> sample;
  SourceSpan span;
};

// Queries.

struct SelectItem {
  ExpressionPtr expression;
  Name alias;
};

struct Select {
  bool distinct = false;
  ExpressionList distinct_on;
  std::vector<SelectItem> items;
  std::vector<TablePtr> from;
  ExpressionPtr where;
  bool group_by_all = false;
  ExpressionList group_by;
  std::vector<std::vector<std::size_t>> grouping_sets;  // Of positions in group_by. A plain GROUP BY has one.
  ExpressionPtr having;
  std::vector<std::shared_ptr<const Window>> windows;
  ExpressionPtr qualify;
  std::optional<Sample> sample;  // Of the rows of FROM.
};

struct ValuesList {
  std::vector<ExpressionList> rows;  // All of one length.
};

struct SetOperation {
  enum class Kind : std::uint8_t { kUnion, kIntersect, kExcept };
  Kind kind = Kind::kUnion;
  bool all = false;
  bool by_name = false;
  std::vector<QueryPtr> operands;  // Two or more, combined from the left.
};

// A query in parentheses that has a WITH, ORDER BY or LIMIT both inside and outside of them.
struct NestedQuery {
  QueryPtr query;
};

struct CommonTable {
  Name name;
  std::vector<Name> column_names;
  QueryPtr query;
  bool not_materialized = false;
  bool is_recursive = false;      // Under WITH RECURSIVE.
  std::size_t mention_count = 0;  // How often the text after it names it as a table.
};

struct Query {
  using Body = std::variant<Select, ValuesList, SetOperation, NestedQuery>;
  Query(Body body, SourceSpan span);
  ~Query();

  bool has_modifiers() const { return !order_by.empty() || limit || offset; }

  std::vector<std::unique_ptr<CommonTable>> with;
  Body body;
  std::vector<OrderKey> order_by;
  ExpressionPtr limit;
  bool limit_is_percentage = false;
  ExpressionPtr offset;
  SourceSpan span;
};

// Statements.

struct QueryStatement {
  QueryPtr query;
};

struct Change;  // In changes.h.

// INSERT, UPDATE, DELETE, TRUNCATE or MERGE.
struct ChangeStatement {
  std::shared_ptr<const Change> tree;
};

struct Set {
  Name name;
  ExpressionPtr value;  // Null for RESET.
};

// Runs a statement from PREPARE.
struct Execute {
  TableCall call;
};

// For the SQL text that the catalog keeps.
QueryPtr parse_query_text(std::string_view sql);
ExpressionPtr parse_expression_text(std::string_view sql);

}  // namespace tiercel::syntax
