#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

BoundInsert bind_insert(const syntax::Insert& insert, StatementState& statement);

// The DEFAULT of a column, cast to its type.
ExprPtr bind_default(const syntax::Expression& value, Type type, StatementState& statement);

}  // namespace tiercel::binding
