// What each row of a table must satisfy by itself: NOT NULL, which the entry states, and its CHECKs, bound.
// They hold for as long as the table's entry is the same.
#pragma once

#include "catalog/entry.h"
#include "expression/column_table.h"

namespace tiercel {

struct RowRules {
  EntryPtr table;
  // ColumnId i is the table's column i. Empty if the table has no CHECK.
  ColumnTable columns;
  // One for each CHECK, TRUE for a row that breaks it.
  ExprList violations;
};

}  // namespace tiercel
