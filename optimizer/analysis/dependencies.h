// The functional dependencies that are proven among the rows of a plan: which columns fix the values of which others,
// and which tell its rows apart. NULLs count as equal, as they do in a grouping.
#pragma once

#include "optimizer/analysis/scan_statistics.h"
#include "optimizer/support/expressions.h"

namespace tiercel {

class Dependencies {
 public:
  Dependencies(PlanNode& node, ScanStatistics& statistics);

  // The columns, and all whose values follow from theirs.
  ColumnSet closure(ColumnSet columns) const;
  // Whether no two rows agree in all of the columns. For no columns: whether there is at most one row.
  bool is_unique(const ColumnList& columns) const;

 private:
  struct Dependency {
    ColumnList from;
    ColumnList to;
  };
  // A row of the plan is made of one row of each relation, and is told apart from others by those.
  struct Relation {
    std::vector<ColumnList> keys;
  };

  void add(PlanNode& node);
  void add_scan(PlanNode& node);
  void add_join(PlanNode& node);
  void add_relation(PlanNode& node, std::vector<ColumnList> keys);
  void add_conditions(const ExprList& conditions);
  void add_equality(const ExprPtr& one, const ExprPtr& other);

  ScanStatistics& statistics_;
  std::vector<Dependency> dependencies_;
  std::vector<Relation> relations_;
};

// Whether a row of the join's other input matches at most one row of this one.
bool matches_at_most_once(PlanNode& join_node, std::size_t input, ScanStatistics& statistics);

// Whether the plan yields one row whatever the data.
bool yields_one_row(const PlanNode& node);

}  // namespace tiercel
