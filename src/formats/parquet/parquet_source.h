// The flat columns of one Parquet file as a table.
#pragma once

#include "formats/file_format.h"

namespace tiercel {

std::shared_ptr<const TableSource> open_parquet_file(const FileRequest& request);

}  // namespace tiercel
