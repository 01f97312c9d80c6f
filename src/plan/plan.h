// A query plan as plain data: a tree of nodes over uniquely numbered columns.
//
// The binder makes it and the optimizer rewrites it in place. An optimized plan is also the physical one: it has no
// dependent joins, the right input of each join builds, and `outputs` lists exactly the columns of each node's batches.
// It belongs to one execution, because its facts come from one snapshot.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expression/aggregate_call.h"
#include "expression/column_table.h"
#include "expression/window_call.h"
#include "types/table_source.h"

namespace tiercel {

// Defines `column` as the value of `expression`.
struct Assignment {
  ColumnId column;
  ExprPtr expression;
};

// Names a filter that one join's build side sends to any number of scans.
enum class JoinFilterId : std::uint32_t {};

struct ScanColumn {
  ColumnId column;
  std::size_t source_index;
};

struct ScanJoinFilter {
  JoinFilterId filter;
  ColumnId column;  // Has the type of the join's key. The scan may drop rows with a NULL or with no such key.
};

struct Scan {
  std::string name;  // Of the table, file or function.
  std::shared_ptr<const TableSource> source;
  std::vector<ScanColumn> columns;  // Those that are output or filtered.
  ExprList filters;                 // All must be TRUE. One that can fail runs after those before it.
  std::vector<ScanJoinFilter> join_filters;
  bool backwards = false;  // It yields the last row first.
};

// Rows of expressions that use no column. SELECT without FROM has one row of no columns; an empty relation has no rows.
struct Values {
  ColumnList columns;
  std::vector<ExprList> rows;
};

struct Filter {
  ExprList conditions;  // As Scan::filters.
};

// Adds columns to those of its input. An expression uses input columns only.
struct Project {
  std::vector<Assignment> assignments;
};

// The left input probes and the right input builds.
enum class JoinKind : std::uint8_t {
  kInner,
  kLeft,
  kRight,
  kFull,
  kSemi,       // Left rows that have a match.
  kAnti,       // Left rows that have none.
  kRightSemi,  // Right rows that have a match.
  kRightAnti,  // Right rows that have none.
  kMark,       // Each left row once, with the `mark` column.
  kSingle,     // As kLeft, but a second match is an error: a scalar subquery.
  kAsOf,       // As kLeft, but only the match that Join::nearest picks counts.
};

struct JoinKey {
  ExprPtr left;  // Both sides have one type.
  ExprPtr right;
  bool nulls_equal = false;
  std::optional<JoinFilterId> filter;  // Set if scans want this key's values. Never with nulls_equal.
};

// `left comparison right`, where the comparison is <, <=, > or >= and each operand is of that input of a join.
struct JoinInequality {
  ExprPtr left;
  Comparison comparison;
  ExprPtr right;
};

// `output` is `input` in a matched row, and NULL in an unmatched one.
struct NullExtension {
  ColumnId output;
  ColumnId input;
};

// Two rows match when all keys are equal and all conditions are TRUE. With neither, all pairs match.
struct Join {
  JoinKind kind = JoinKind::kInner;
  std::vector<JoinKey> keys;
  ExprList conditions;
  // The only way out for the columns of a side that can be NULL-extended.
  std::vector<NullExtension> extensions;
  // kMark: the OR of mark_condition over a row's matches, in three-valued logic. It is null for EXISTS, meaning TRUE.
  ColumnId mark{};
  ExprPtr mark_condition;
  // kAsOf: of a row's matches that also meet this, the one whose right operand is nearest to the left.
  std::optional<JoinInequality> nearest;
  // The right input uses columns of the left: a correlated subquery or LATERAL. The optimizer removes this.
  bool dependent = false;
};

struct AggregateOutput {
  ColumnId column;
  AggregateCall call;
};

// Without groups it yields exactly one row. Without aggregates it is DISTINCT.
struct Aggregate {
  std::vector<Assignment> groups;
  std::vector<AggregateOutput> aggregates;
};

struct SortKey {
  ColumnId column;
  bool descending = false;
  bool nulls_first = false;
};

struct Sort {
  std::vector<SortKey> keys;
};

struct Limit {
  std::optional<std::uint64_t> count;
  std::uint64_t offset = 0;
  // If there are any, the limit applies anew to each run of rows that agree in these columns.
  ColumnList partition;
};

struct TopN {
  std::vector<SortKey> keys;
  std::uint64_t count = 0;
  std::uint64_t offset = 0;
};

struct WindowOutput {
  ColumnId column;
  WindowCall call;  // Each of its expressions is a column or a constant.
};

// Adds columns to those of its input, and yields the rows sorted by partition and order.
struct Window {
  ColumnList partition;
  std::vector<SortKey> order;
  std::vector<WindowOutput> outputs;
  // If set, a row may be dropped once this many rows of its partition come strictly before it.
  std::optional<std::size_t> rank_limit;
};

// Repeats each input row for the terms of a sequence of its own: range() with a column as an argument, or UNNEST.
struct Series {
  ColumnId column;
  ExprList arguments;  // A list; or start, stop and step: three BIGINTs, or two timestamps and an INTERVAL.
  bool includes_stop = false;
};

// The rows of each input in turn. columns[c] takes its values from input_columns[input][c], of the same type.
struct UnionAll {
  ColumnList columns;
  std::vector<ColumnList> input_columns;
};

// Computes inputs[0] at most once, for the SharedScans of the same id. It yields the rows of inputs[1].
struct Share {
  std::uint32_t id = 0;
};

struct SharedColumn {
  ColumnId column;
  ColumnId definition;  // An output of the Share's inputs[0].
};

struct SharedScan {
  std::uint32_t id = 0;
  std::string name;
  std::vector<SharedColumn> columns;
};

// Runs in rounds. inputs[0] yields the first, and inputs[1], the step, computes each further one from the round before
// it, until one has no rows. Nothing is known of the values of its columns.
struct Recursion {
  std::uint32_t id = 0;
  std::string name;
  UnionAll rounds;
  bool distinct = false;  // A round loses the rows that have been seen before.
};

// The previous round of the Recursion of the same id, in whose step it stands. It has a column for each of that one's.
struct WorkingScan {
  std::uint32_t id = 0;
  std::string name;
  ColumnList columns;
};

struct PlanNode;
using PlanPtr = std::unique_ptr<PlanNode>;

struct PlanNode {
  using Operation = std::variant<Scan, Values, Filter, Project, Join, Aggregate, Sort, Limit, TopN, Window, Series,
                                 UnionAll, Share, SharedScan, Recursion, WorkingScan>;

  Operation operation;
  std::vector<PlanPtr> inputs;

  // Set by the optimizer. `outputs` is a subset of available_columns(), in any order and without repeats.
  ColumnList outputs;
  double estimated_rows = 0;
  std::optional<std::uint32_t> kept_by;  // The Recursion that computes the node once for all its rounds.

  ~PlanNode();

  template <typename T>
  T* as() {
    return std::get_if<T>(&operation);
  }
  template <typename T>
  const T* as() const {
    return std::get_if<T>(&operation);
  }
};

PlanPtr make_plan(PlanNode::Operation operation, PlanPtr first_input = nullptr, PlanPtr second_input = nullptr);

// How a UnionAll or a Recursion takes its columns from its inputs. Null for any other node.
UnionAll* union_of(PlanNode& node);

// Every column that a parent of the node could use.
ColumnList available_columns(const PlanNode& node);

struct QueryPlan {
  ColumnTable columns;
  PlanPtr root;
  ColumnList result;  // May repeat a column.
  std::vector<std::string> result_names;
};

}  // namespace tiercel
