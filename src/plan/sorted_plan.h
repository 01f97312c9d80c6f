// The plans that put rows into the order of a sorted table. Their results are the table's columns.
#pragma once

#include <deque>

#include "functions/hilbert_curve.h"
#include "plan/plan.h"
#include "plan/row_rules.h"

namespace tiercel {

// The columns at these positions of the source.
QueryPlan plan_scan(std::string name, std::shared_ptr<const TableSource> source,
                    std::span<const std::size_t> positions);

// Whether the order has a hilbert(), which needs a sample of the rows before it can sort them.
bool has_curve(const RowRules& rules);

// The order has no curve.
void add_sort(QueryPlan& plan, const RowRules& rules);

// All rows of a source that begins with the table's columns and keeps a sample, in the table's order if it has one.
// The curves must outlive the plan. With a condition on the rules' columns, only the rows that meet it.
QueryPlan plan_sorted_scan(std::shared_ptr<const TableSource> source, const RowRules& rules,
                           std::deque<HilbertCurve>& curves, MemoryPool& memory, ExprPtr condition = nullptr);

// The columns that the order uses, as the rules number them.
ColumnList sort_columns_of(const RowRules& rules);

}  // namespace tiercel
