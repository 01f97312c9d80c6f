// Reads any number of files of one format as one table. A format's table functions are calls of open_files().
#pragma once

#include "formats/file_format.h"

namespace tiercel {

// The call's one argument is a path, a pattern, or a list of them. `format` is a FileFormat's name, and `table` is as
// in FileRequest.
std::shared_ptr<const TableSource> open_files(std::string_view format, const TableFunctionCall& call,
                                              const SourceContext& context, const Schema* table = nullptr);

}  // namespace tiercel
