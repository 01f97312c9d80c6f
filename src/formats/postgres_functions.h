#pragma once

#include "formats/table_functions.h"

namespace tiercel {

// postgres_scan(connection, schema, table) and postgres_query(connection, sql).
TableFunction postgres_scan_function();
TableFunction postgres_query_function();

}  // namespace tiercel
