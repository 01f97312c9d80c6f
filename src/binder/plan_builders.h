// Small pieces of plans that several parts of the binder make.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "binder/environment.h"

namespace tiercel::binding {

// Assignments in which equal expressions share one column.
class AssignmentSet {
 public:
  explicit AssignmentSet(ColumnTable& columns) : columns_(columns) {}

  ColumnId add(const ExprPtr& expression, const std::string& name);
  std::optional<ColumnId> find(const Expression& expression) const;
  bool defines(ColumnId column) const;
  bool empty() const { return assignments_.empty(); }

  std::vector<Assignment> take() { return std::move(assignments_); }
  // Takes them as a Project over `input`, unless there are none.
  PlanPtr project(PlanPtr input);

 private:
  ColumnTable& columns_;
  std::vector<Assignment> assignments_;
  std::unordered_multimap<std::uint64_t, std::size_t> positions_by_hash_;
};

// New columns that stand for old ones above a node that changes them, such as an outer join. One for each old column.
class ColumnRenewal {
 public:
  struct Pair {
    ColumnId renewed;
    ColumnId original;
  };

  explicit ColumnRenewal(ColumnTable& columns) : columns_(columns) {}

  ColumnId renew(ColumnId original);
  void renew_all(ColumnList& columns);
  const std::vector<Pair>& pairs() const { return pairs_; }

 private:
  ColumnTable& columns_;
  std::vector<Pair> pairs_;
  std::unordered_map<ColumnId, ColumnId> renewed_;
};

// A subquery in an expression. The expression uses a column that the join defines.
struct SubqueryJoin {
  Join join;
  PlanPtr plan;
  ColumnList correlated;  // What the plan uses of the query around it.
};

// One operand of the AND in a WHERE, HAVING or ON.
struct Conjunct {
  ExprPtr condition;
  std::vector<SubqueryJoin> subqueries;
};

// Whether it has one value for all rows.
bool is_constant(const Expression& expression);

// One row of no columns.
PlanPtr make_single_row();
Relation make_scan(std::string name, std::shared_ptr<const TableSource> source, ColumnTable& columns);
PlanPtr join_subqueries(PlanPtr input, std::vector<SubqueryJoin> subqueries);
// Keeps their order, since one may guard the next against an error.
PlanPtr filter_by(PlanPtr input, std::vector<Conjunct> conjuncts);

void cast_columns(Relation& relation, const std::vector<Type>& types, ColumnTable& columns);

// Keeps one row for each value of the first `key_count` columns. The others take their values from any such row.
void remove_duplicates(Relation& relation, std::size_t key_count, const Environment& environment);

// Puts a window function without arguments on top, over whole partitions, and returns its column.
ColumnId add_window(PlanPtr& plan, std::string_view function, ColumnList partition, std::vector<SortKey> order,
                    const Environment& environment);

// The inputs' columns have the types of the first's, which also gives the names.
Relation make_union_all(std::vector<Relation> inputs, ColumnTable& columns);

}  // namespace tiercel::binding
