// Arithmetic sequences of BIGINT: ([start,] stop [, step]). Rows are computed only when they are read.
#pragma once

#include "formats/table_functions.h"

namespace tiercel {

// Without `stop`.
std::shared_ptr<const TableSource> open_range(const TableFunctionCall& call, const SourceContext& context);
// With it.
std::shared_ptr<const TableSource> open_generate_series(const TableFunctionCall& call, const SourceContext& context);

}  // namespace tiercel
