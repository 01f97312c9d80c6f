// One Parquet file with its footer, which is checked to agree with itself.
#pragma once

#include <string>

#include "common/error.h"
#include "common/file.h"
#include "formats/parquet/column_type.h"

namespace tiercel::parquet {

struct ParquetFile {
  std::shared_ptr<const File> file;
  std::vector<char> footer;  // The metadata points into it.
  FileMetadata metadata;
  std::vector<ColumnType> columns;
};

ParquetFile read_footer(std::shared_ptr<const File> file, bool binary_as_string);

// Throws the error again, saying where in which file it arose if the file's contents are to blame.
[[noreturn]] void rethrow_naming_file(const Error& error, const std::string& path, std::string_view place);

}  // namespace tiercel::parquet
