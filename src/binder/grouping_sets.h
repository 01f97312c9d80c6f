// Plans an aggregate with several sets of groups, out of ordinary nodes.
#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

// GROUPING(groups...): a bit for each, from the highest, that is set where the row's set lacks the group.
struct GroupingMask {
  ColumnId column;
  ColumnList groups;
};

struct GroupingSets {
  Aggregate aggregate;           // Over the groups of all the sets.
  std::vector<ColumnList> sets;  // Each ascends, without repeats.
  std::vector<GroupingMask> masks;
};

// It yields the columns of the aggregate and of the masks. `is_correlated` says that the input or the aggregate uses
// columns of a query around it, so that none of it can be shared.
PlanPtr plan_grouping_sets(GroupingSets grouping, PlanPtr input, bool is_correlated, StatementState& statement);

}  // namespace tiercel::binding
