// Chooses the extents to move towards the start of a file, so that its end can be cut off.
#pragma once

#include <unordered_map>

#include "storage/file/layout.h"

namespace tiercel::dbfile {

using MovableRanges = std::unordered_map<std::uint64_t, std::uint64_t>;  // The ids of extents, by offset.

struct Move {
  std::uint64_t id = 0;
  FileRange target;  // It is free now, since the old root must stay whole until the new one is durable.
};

// Returns nothing unless a new root is worth writing. `used` may name a range more than once. The old directory comes
// free in any case, and room is left for a new one of `directory_bytes`.
std::optional<std::vector<Move>> plan_compaction(std::vector<FileRange> used, const MovableRanges& movable,
                                                 FileRange old_directory, std::uint64_t directory_bytes);

}  // namespace tiercel::dbfile
