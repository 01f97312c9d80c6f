// A set of files as a TableSource, with a part for each.
#pragma once

#include "formats/files/file_set.h"

namespace tiercel {

std::shared_ptr<const TableSource> make_file_set_source(std::shared_ptr<FileSet> set);

struct OpenedFile {
  const TableSource* source = nullptr;
  std::vector<std::optional<std::size_t>> positions;  // For each column of the set, its direct_position().
};

// They last as long as the source. There are none unless it is a set of files that are all open.
std::vector<OpenedFile> opened_files(const TableSource& source);

}  // namespace tiercel
