// Plans that the engine asks for by itself, while it runs a statement.
#pragma once

#include "binder/binder.h"

namespace tiercel {

// One row of the table for which `condition`, SQL text over its columns, is false; or none.
QueryPlan plan_row_that_breaks(const Located& table, std::string_view condition, const BindContext& context);

// The table's rows, cast to the types of `schema`.
QueryPlan plan_all_rows(const Located& table, const Schema& schema, const BindContext& context);

// One column of text.
QueryPlan plan_lines(std::string_view name, std::span<const std::string> lines, const BindContext& context);

}  // namespace tiercel
