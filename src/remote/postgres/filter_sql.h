// Filters as conditions for PostgreSQL.
#pragma once

#include "remote/postgres/columns.h"
#include "types/column_filter.h"

namespace tiercel::postgres {

// Conditions that hold for every row that passes the filter, and perhaps for others. Text is compared only if the
// database `stores_utf8`, since only then do both sides order and spell it alike.
std::vector<std::string> conditions_for(const Column& column, const ColumnFilter& filter, bool stores_utf8);

}  // namespace tiercel::postgres
