// sniff_csv(): one row that says how read_csv() would read a file, with the columns that DuckDB gives it.
#pragma once

#include "formats/table_functions.h"

namespace tiercel {

std::shared_ptr<const TableSource> open_sniff_csv(const TableFunctionCall& call, const SourceContext& context);

}  // namespace tiercel
