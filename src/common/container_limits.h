// What Linux control groups, of version 1 or 2, allow a process.
#pragma once

#include <cstddef>
#include <limits>
#include <string>

namespace tiercel {

struct ContainerLimits {
  std::size_t memory_bytes = std::numeric_limits<std::size_t>::max();
  std::size_t cpu_count = std::numeric_limits<std::size_t>::max();  // The quota, rounded up.
};

// The tightest limits of the groups that `membership_path` lists, and of their ancestors, as mounted at `root`.
// A file that is missing or holds no number sets no limit.
ContainerLimits read_container_limits(const std::string& membership_path, const std::string& root);

}  // namespace tiercel
