#pragma once

#include "execution/operator.h"

namespace tiercel {

// The stage whose columns are `expressions` over batches that have the columns `input`.
std::unique_ptr<Stage> make_projection(ExprList expressions, ColumnList input, QueryContext& context);

// The stage for a Project node.
std::unique_ptr<Stage> make_projection(const PlanNode& node, QueryContext& context);

// The stage that picks and reorders columns.
std::unique_ptr<Stage> make_column_selection(const ColumnList& wanted, const ColumnList& input, QueryContext& context);

}  // namespace tiercel
