// The groups and aggregates of one SELECT.
//
// Whether a SELECT aggregates is known only after its last clause. So the clauses after GROUP BY are first bound over
// the columns of FROM, with each aggregate call replaced by its output, and lift() then moves them above the groups.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "binder/grouping_sets.h"
#include "binder/plan_builders.h"

namespace tiercel::binding {

class Grouping {
 public:
  explicit Grouping(ColumnTable& columns) : columns_(columns), groups_(columns) {}

  // These return a reference to the output.
  ExprPtr add_group(const ExprPtr& expression, const std::string& name);
  ExprPtr add_aggregate(AggregateCall call, std::string name);
  ExprPtr add_mask(const ExprList& groups, std::string name);
  // Of the outputs of groups. With fewer than two sets, it groups by all of them.
  void add_set(ColumnList groups);
  // For subqueries in groups and in the arguments of aggregates.
  void add_input_subqueries(std::vector<SubqueryJoin> subqueries);
  // HAVING and GROUP BY () make one group even without aggregates.
  void force() { forced_ = true; }

  bool active() const { return forced_ || !groups_.empty() || !aggregates_.empty(); }
  bool is_group(const Expression& expression) const { return groups_.find(expression).has_value(); }

  // Notes where a clause after GROUP BY names a column of FROM outside an aggregate.
  void note_input_use(ExprPtr reference, std::string_view name, SourceSpan span);
  // Adds a group for each column of FROM that the expression uses outside the groups so far.
  void group_by_columns_of(const ExprPtr& expression);
  ExprPtr replace_groups(const ExprPtr& expression) const;
  // Once every clause is bound: replace_groups(), and an error if a column of FROM is left.
  ExprPtr lift(const ExprPtr& expression) const;
  void lift(std::vector<SubqueryJoin>& subqueries) const;

  PlanPtr aggregate(PlanPtr input, bool is_correlated, StatementState& statement);

 private:
  struct InputUse {
    ExprPtr reference;
    std::string_view name;
    SourceSpan span;
  };

  void check_grouped(const Expression& expression) const;

  ColumnTable& columns_;
  AssignmentSet groups_;
  std::vector<AggregateOutput> aggregates_;
  std::unordered_multimap<std::uint64_t, std::size_t> aggregates_by_hash_;
  std::vector<ColumnList> sets_;
  std::vector<GroupingMask> masks_;
  std::vector<SubqueryJoin> input_subqueries_;
  std::unordered_multimap<ColumnId, InputUse> input_uses_;
  bool forced_ = false;
};

}  // namespace tiercel::binding
