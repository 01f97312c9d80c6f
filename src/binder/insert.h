#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

// The table that a statement changes, ready for that.
Located find_target_table(const syntax::Path& path, const BindContext& context);

BoundInsert bind_statement(const syntax::Insert& insert, StatementState& statement);

// The DEFAULT of a column, cast to its type.
ExprPtr bind_default(const Located& table, std::size_t column, StatementState& statement);

}  // namespace tiercel::binding
