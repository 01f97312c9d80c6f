// Writes an Arrow IPC file, or a stream if the extension is "arrows". A piece is a record batch.
#pragma once

#include "formats/file_writer.h"
#include "formats/table_functions.h"

namespace tiercel {

std::unique_ptr<FileWriter> make_arrow_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                              std::string_view extension, MemoryPool& memory);
// Whatever the extension.
std::unique_ptr<FileWriter> make_arrow_stream_writer(const Schema& schema, const std::vector<NamedArgument>& options,
                                                     std::string_view extension, MemoryPool& memory);

}  // namespace tiercel
