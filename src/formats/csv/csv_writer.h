// COPY TO for CSV. What it writes with the default options, read_csv() reads back as the same rows.
#pragma once

#include "formats/file_format.h"
#include "formats/file_writer.h"

namespace tiercel {

std::unique_ptr<FileWriter> make_csv_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                            std::string_view extension, MemoryPool& memory);

}  // namespace tiercel
