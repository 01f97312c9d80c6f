// glob(), read_text() and read_blob(): a row for each file. A file that is missing gives no row.
#pragma once

#include "formats/table_functions.h"

namespace tiercel {

std::shared_ptr<const TableSource> open_glob(const TableFunctionCall& call, const SourceContext& context);
std::shared_ptr<const TableSource> open_read_text(const TableFunctionCall& call, const SourceContext& context);
std::shared_ptr<const TableSource> open_read_blob(const TableFunctionCall& call, const SourceContext& context);

}  // namespace tiercel
