#include "common/container_limits.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>

namespace tiercel {
namespace {

// The first two numbers of a file. No limit is written as "max" or -1, and so is never positive.
std::array<std::int64_t, 2> read_numbers(const std::string& path) {
  std::array<std::int64_t, 2> numbers{};
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  file >> numbers[0] >> numbers[1];
  return numbers;
}

void apply_group(const std::string& folder, ContainerLimits& limits) {
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
    const std::int64_t bytes = read_numbers(folder + name)[0];
    if (bytes > 0) limits.memory_bytes = std::min(limits.memory_bytes, static_cast<std::size_t>(bytes));
  }
  const std::array first_version = {read_numbers(folder + "/cpu.cfs_quota_us")[0],
                                    read_numbers(folder + "/cpu.cfs_period_us")[0]};
  for (const auto& [quota, period] : {read_numbers(folder + "/cpu.max"), first_version}) {
    if (quota <= 0 || period <= 0) continue;
    limits.cpu_count = std::min(limits.cpu_count, static_cast<std::size_t>((quota - 1) / period + 1));
  }
}

}  // namespace

ContainerLimits read_container_limits(const std::string& membership_path, const std::string& root) {
  ContainerLimits limits;
  std::ifstream membership(membership_path);
  // A line is "number:controllers:/group". Version 2 names no controller.
  for (std::string number, controllers, group; std::getline(membership, number, ':') &&
                                               std::getline(membership, controllers, ':') &&
                                               std::getline(membership, group);) {
    if (!controllers.empty() && controllers != "memory" && !controllers.starts_with("cpu")) continue;
    // Inside a container the group's own folder may be mounted as the root.
    const std::string mount = root + "/" + controllers;
    for (; group.starts_with('/'); group.resize(group.rfind('/'))) apply_group(mount + group, limits);
    apply_group(mount, limits);
  }
  return limits;
}

}  // namespace tiercel
