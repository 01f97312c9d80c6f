// Binds the expressions that a table's definition keeps as text: its defaults, CHECKs and sort keys.
#pragma once

#include "binder/environment.h"
#include "binder/scope.h"
#include "plan/row_rules.h"

namespace tiercel {

// What a RowChecker (execution/write/row_checker.h) enforces.
RowRules bind_row_rules(const Located& table, const BindContext& context);

namespace binding {

// New columns that stand for the table's, as a CHECK sees them.
Scope scope_of(const CatalogEntry& table, ColumnTable& columns);

// The DEFAULT of a column, or else NULL, cast to its type.
ExprPtr bind_default(const Located& table, std::size_t column, StatementState& statement);

}  // namespace binding
}  // namespace tiercel
