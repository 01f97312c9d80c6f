// Tells a row of names from a row of data. A row that is wrongly taken for the header is lost, so data is the default
// wherever it has any evidence.
#pragma once

#include "formats/csv/csv_rows.h"
#include "types/type.h"

namespace tiercel::csv {

// A trimmed field that is neither empty, nor a value, nor a word such as N/A.
bool is_name(std::string_view text);
// No field of the row is a value, other than such as head columns: years, dates or positions.
bool has_only_names(const Rows& rows, std::size_t row);
// The same, and the row stands above values that are unlike it.
bool names_values(const Rows& rows, std::size_t row);

bool first_row_is_header(const Rows& rows);
// The same where the caller gave the columns. Nothing if the row is all text, as the columns are, but not their names.
std::optional<bool> first_row_is_header(const Rows& rows, const Schema& known, MemoryPool& memory);

}  // namespace tiercel::csv
