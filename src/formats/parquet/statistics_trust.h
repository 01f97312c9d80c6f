// Which of a file's statistics can be believed, by what the format promises and by what its writer is known to get
// wrong.
#pragma once

#include "formats/parquet/column_type.h"

namespace tiercel::parquet {

// Sets the column's `trusts_` fields. The row groups have been checked against the schema.
void settle_trust(ColumnType& column, const FileMetadata& metadata);

}  // namespace tiercel::parquet
