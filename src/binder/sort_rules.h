// Binds the keys of SORTED BY.
#pragma once

#include "binder/environment.h"
#include "binder/scope.h"
#include "plan/row_rules.h"

namespace tiercel::binding {

// The values of a SortRule: the key itself, or the arguments of its hilbert(). A value that would fail is NULL, so an
// order refuses no row. Throws unless each follows from the row alone, and uses a column.
ExprList bind_sort_values(const syntax::Expression& key, const Scope& scope, StatementState& statement);

}  // namespace tiercel::binding
