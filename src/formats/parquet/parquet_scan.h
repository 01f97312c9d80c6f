// One pass over Parquet files. A morsel is a row group, or a slice of a large one, and each of its columns is decoded
// when it is first asked for.
#pragma once

#include <span>

#include "formats/parquet/parquet_file.h"
#include "types/table_source.h"

namespace tiercel::parquet {

// The files have one schema, and outlive the scan. Throws kUnsupported if a column in use cannot be read.
std::unique_ptr<SourceScan> make_parquet_scan(std::span<const ParquetFile> files, const ScanOptions& options);

}  // namespace tiercel::parquet
