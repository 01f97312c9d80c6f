// read_csv(): one CSV file, or several with the same columns. A morsel is a block of rows, and a field is parsed only
// when it is read. No row is dropped and no value is changed: what does not fit is an error that names its line.
#pragma once

#include "formats/table_functions.h"

namespace tiercel {

std::shared_ptr<const TableSource> open_csv(const TableFunctionCall& call, const SourceContext& context);

}  // namespace tiercel
