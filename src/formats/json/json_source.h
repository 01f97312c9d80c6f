// Reads a JSON file. A morsel is a block of records, of which only the wanted fields are parsed.
#pragma once

#include "formats/file_format.h"

namespace tiercel {

std::shared_ptr<const TableSource> open_json_file(const FileRequest& request);

}  // namespace tiercel
