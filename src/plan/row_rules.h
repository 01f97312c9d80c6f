// What each row of a table must satisfy by itself: NOT NULL, which the entry states, and its CHECKs, bound.
// With them comes the order in which it keeps its rows. They hold for as long as the table's entry is the same.
#pragma once

#include "catalog/entry.h"
#include "expression/column_table.h"

namespace tiercel {

// One key of SORTED BY.
struct SortRule {
  ExprList values;  // One, or the arguments of hilbert(). None of them can fail.
  bool descending = false;
  bool nulls_first = false;

  bool is_curve() const { return values.size() > 1; }
};

struct RowRules {
  EntryPtr table;
  // ColumnId i is the table's column i. Empty if the table has neither a CHECK nor an order.
  ColumnTable columns;
  // One for each CHECK, TRUE for a row that breaks it.
  ExprList violations;
  std::vector<SortRule> order;
};

}  // namespace tiercel
