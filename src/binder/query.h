// Binds queries. Each kind of body has a file of its own.
#pragma once

#include <span>

#include "binder/environment.h"

namespace tiercel::binding {

Relation bind_query(const syntax::Query& query, const Environment& environment);

// A SELECT sorts for itself, since its ORDER BY sees more than its result.
Relation bind_select(const syntax::Select& select, std::span<const syntax::OrderKey> order_by,
                     const Environment& environment);

Relation bind_set_operation(const syntax::SetOperation& operation, const Environment& environment);
// The same over the first `count` operands.
Relation bind_set_operands(const syntax::SetOperation& operation, std::size_t count, const Environment& environment);

// One row of statistics for each column of the query.
Relation bind_summary(const syntax::Query& query, const Environment& environment);

Relation bind_values(const syntax::ValuesList& values, const Environment& environment);
// For INSERT: each value is cast straight to its column's type, and may be DEFAULT.
Relation bind_values_as(const syntax::ValuesList& values, const std::vector<Type>& types,
                        FunctionRef<ExprPtr(std::size_t column)> default_of, const Environment& environment);

}  // namespace tiercel::binding
