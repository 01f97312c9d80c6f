// Reads an Arrow IPC file or stream. A morsel is a record batch, or a slice of a large one.
#pragma once

#include "formats/file_format.h"

namespace tiercel {

std::shared_ptr<const TableSource> open_arrow_file(const FileRequest& request);

}  // namespace tiercel
