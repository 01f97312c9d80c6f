// Where the bytes of a stored segment lie, for a backend that reads the file itself.
#pragma once

#include <optional>

#include "common/file_system.h"
#include "storage/stored_segment.h"

namespace tiercel {

// A checkpoint may move the extent at any time, and the file may be renamed. Only the checksum says that bytes from
// this place are the extent's.
struct ExtentPlace {
  std::string path;
  FileRange range;
  std::uint64_t checksum = 0;
};

// Nothing unless the extent is in a local file.
std::optional<ExtentPlace> place_of(const Extent& extent);
// Of the segment's values, if it is not in memory and they are all that lies outside its outline.
std::optional<ExtentPlace> place_of_unread_values(const StoredSegment& segment);

}  // namespace tiercel
