// Walking and reshaping plans. A function that takes a node looks at that node alone unless it says otherwise.
#pragma once

#include "optimizer/support/expressions.h"
#include "plan/plan.h"

namespace tiercel {

void for_each_expression(PlanNode& node, FunctionRef<void(ExprPtr&)> visit);
// The columns that the node reads: those in its expressions, and those that it names directly, as a sort does.
void for_each_used_column(PlanNode& node, FunctionRef<void(ColumnId)> visit);
void for_each_defined_column(PlanNode& node, FunctionRef<void(ColumnId&)> visit);
bool has_pinned_expression(PlanNode& node, const ColumnTable& columns);

// Whether the columns of that input are available above the node.
bool passes_columns(const PlanNode& node, std::size_t input);
ColumnSet available_set(const PlanNode& node);

// Visits every node of the tree after its inputs, which come in order. `visit` may replace the node.
void for_each_node(PlanPtr& root, FunctionRef<void(PlanPtr&)> visit);

using Renaming = std::unordered_map<ColumnId, ColumnId>;
ExprPtr renamed(const ExprPtr& expression, const Renaming& renaming);
void rename_used_columns(PlanNode& node, const Renaming& renaming);
// Renames definitions and uses in the whole tree.
void rename_columns(PlanPtr& root, const Renaming& renaming);

// New columns with the name, type and facts of what they hold.
ColumnId copy_column(ColumnTable& columns, ColumnId original);
ColumnId nullable_copy(ColumnTable& columns, ColumnId original);
Assignment assign_new_column(ColumnTable& columns, ExprPtr expression);

Substitution substitution_of(const std::vector<Assignment>& assignments);

// Each puts a node on top, unless that would have nothing to do.
void add_filter(PlanPtr& node, ExprList conditions);
void add_project(PlanPtr& node, std::vector<Assignment> assignments);
void replace_with_input(PlanPtr& node, std::size_t input = 0);

}  // namespace tiercel
