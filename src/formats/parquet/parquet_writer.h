// Writes Parquet files of flat columns. A piece is a row group.
#pragma once

#include "formats/file_format.h"

namespace tiercel {

std::unique_ptr<FileWriter> make_parquet_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                                std::string_view extension, MemoryPool& memory);

}  // namespace tiercel
