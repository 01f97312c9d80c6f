// parquet_metadata() and parquet_schema(): what the footers of some files state.
#pragma once

#include "formats/table_functions.h"

namespace tiercel {

// A row for each column chunk.
std::shared_ptr<const TableSource> open_parquet_metadata(const TableFunctionCall& call, const SourceContext& context);
// A row for each element of the schema, in preorder.
std::shared_ptr<const TableSource> open_parquet_schema(const TableFunctionCall& call, const SourceContext& context);

}  // namespace tiercel
