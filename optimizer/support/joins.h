// What rules ask of joins, and the edits that several of them make.
#pragma once

#include "optimizer/support/plan_editing.h"

namespace tiercel {

// Whether a row of that input that has no match leaves no trace in the result.
bool drops_unmatched(JoinKind kind, std::size_t input);

// The kind that gives the same rows with the inputs exchanged, if there is one.
std::optional<JoinKind> mirrored_kind(JoinKind kind);
void swap_inputs(PlanNode& join_node);
// Exchanges the inputs if the kind allows it and the left one is estimated to be smaller.
void build_on_smaller_side(PlanNode& join_node);

// Empties the join's keys and conditions into one list of conjuncts.
ExprList take_conditions(Join& join);

// The condition as a key, if it equates an expression of the left columns with one of the right.
std::optional<JoinKey> as_join_key(const ExprPtr& condition, const ColumnSet& left, const ColumnSet& right);
// Turns the conditions that can be keys into keys.
void extract_keys(Join& join, const ColumnSet& left, const ColumnSet& right, const ColumnTable& columns);
void extract_keys(PlanNode& join_node, const ColumnTable& columns);

// For a join whose side with these columns is never NULL-extended after all: takes out that side's extensions, and
// returns the assignments that define the same columns above the join.
std::vector<Assignment> take_extensions(Join& join, const ColumnSet& side, const ColumnTable& columns);

// If the join is a left one and a condition on its rows keeps just the NULL-extended ones: makes it an anti join, with
// a projection of the NULLs on top, and returns true.
bool convert_to_anti_join(PlanPtr& join_node, const ExprList& conditions_above, const ColumnTable& columns);

}  // namespace tiercel
