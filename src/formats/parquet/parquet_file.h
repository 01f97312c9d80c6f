// The footer of one Parquet file, checked to agree with itself. It holds no descriptor, so a pattern may match any
// number of files.
#pragma once

#include <string>

#include "common/error.h"
#include "common/file.h"
#include "formats/parquet/column_type.h"

namespace tiercel::parquet {

struct ParquetFile {
  std::string path;
  FileVersion version;
  std::vector<char> footer;  // The metadata points into it.
  FileMetadata metadata;
  std::vector<ColumnType> columns;
};

ParquetFile read_footer(const std::string& path);

// Throws the error again, saying where in which file it arose if the file's contents are to blame.
[[noreturn]] void rethrow_naming_file(const Error& error, const std::string& path, std::string_view place);

}  // namespace tiercel::parquet
