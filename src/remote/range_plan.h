// Which requests to make for some ranges of a remote file.
#pragma once

#include <span>
#include <vector>

#include "common/file_system.h"

namespace tiercel {

// `wanted` is in order of offset, and may overlap. The result covers it, in order, with ranges that do not.
// Small gaps are always fetched along. Others are, smallest first, while there are over two requests and they add up to
// little. A long range is cut, so that its parts travel at once.
std::vector<FileRange> plan_requests(std::span<const FileRange> wanted);

}  // namespace tiercel
