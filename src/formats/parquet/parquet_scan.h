// One pass over a Parquet file. A morsel is a row group, or a slice of a large one.
#pragma once

#include <map>

#include "formats/parquet/parquet_file.h"
#include "types/table_source.h"

namespace tiercel::parquet {

// `columns` has the file's columns that are used, by position. The position after the last stands for the row's
// number. The file outlives the scan.
std::unique_ptr<SourceScan> make_parquet_scan(const ParquetFile& file, std::map<std::size_t, ColumnType> columns,
                                              MemoryPool& memory);

}  // namespace tiercel::parquet
