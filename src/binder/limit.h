#pragma once

#include "binder/environment.h"

namespace tiercel::binding {

// Applies the query's LIMIT and OFFSET, if it has any, and keeps the order of the rows.
void bind_limit(Relation& relation, const syntax::Query& query, const Environment& environment);

}  // namespace tiercel::binding
