// Rows in COPY's binary format, as columns. No size in them is trusted.
#pragma once

#include <span>

#include "remote/postgres/columns.h"
#include "types/vector.h"

namespace tiercel::postgres {

// One flat vector for each column, whose long strings point into `rows`.
std::vector<Vector> decode_rows(std::string_view rows, std::size_t row_count, std::span<const Column> columns,
                                Arena& arena);

}  // namespace tiercel::postgres
