// Writes each row as a JSON object: one on each line, or with ARRAY true as the elements of an array.
#pragma once

#include "formats/file_writer.h"
#include "formats/table_functions.h"

namespace tiercel {

std::unique_ptr<FileWriter> make_json_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                             std::string_view extension, MemoryPool& memory);

}  // namespace tiercel
