// read_parquet(): the flat columns of one Parquet file, or of several with one schema.
#pragma once

#include "formats/table_functions.h"

namespace tiercel {

std::shared_ptr<const TableSource> open_parquet(const TableFunctionCall& call, const SourceContext& context);

}  // namespace tiercel
