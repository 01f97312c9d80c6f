// One pass over some files of a set. Its morsels are theirs, in order, and all that a file's own scan knows of a column
// is passed on, unless the column has to be cast.
#pragma once

#include "formats/files/file_set.h"

namespace tiercel {

// The files are open, and the set outlives the scan.
std::unique_ptr<SourceScan> scan_file_set(const FileSet& set, std::span<const std::size_t> files,
                                          const ScanOptions& options);

// The column's position in the file's source, if its values are there, in the set's type.
std::optional<std::size_t> direct_position(const FileSet& set, const SetFile& file, std::size_t column);

}  // namespace tiercel
