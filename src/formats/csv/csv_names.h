#pragma once

#include "formats/csv/csv_options.h"
#include "formats/csv/csv_rows.h"

namespace tiercel::csv {

// Columns of text with unique names: from the options, else from the first row of `header` if that is not null, and
// else as DuckDB numbers them.
Schema name_columns(std::size_t column_count, const Rows* header, const ReadOptions& options);

}  // namespace tiercel::csv
