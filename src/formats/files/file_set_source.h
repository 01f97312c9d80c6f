// A set of files as a TableSource, with a part for each.
#pragma once

#include "formats/files/file_set.h"

namespace tiercel {

std::shared_ptr<const TableSource> make_file_set_source(std::shared_ptr<FileSet> set);

}  // namespace tiercel
