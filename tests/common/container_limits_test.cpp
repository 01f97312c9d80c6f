#include "common/container_limits.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "common/system.h"

namespace tiercel {
namespace {

namespace fs = std::filesystem;

ContainerLimits limits_of(std::initializer_list<std::pair<const char*, const char*>> files) {
  const fs::path root = fs::path(testing::TempDir()) / ("tiercel-groups-" + std::to_string(process_id()));
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const ContainerLimits limits = read_container_limits(root / "self", root);
  fs::remove_all(root);
  return limits;
}

TEST(ContainerLimits, TheTightestAncestorCounts) {
  const ContainerLimits limits = limits_of({{"self", "0::/pod/app\n"},
                                            {"pod/memory.max", "1000\n"},
                                            {"pod/cpu.max", "max 100000\n"},
                                            {"pod/app/memory.max", "max\n"},
                                            {"pod/app/cpu.max", "250000 100000\n"}});
  EXPECT_EQ(limits.memory_bytes, 1000U);
  EXPECT_EQ(limits.cpu_count, 3U);
}

TEST(ContainerLimits, TheFirstVersionMountsEachControllerApart) {
  const ContainerLimits limits = limits_of({{"self", "4:memory:/docker/a1\n3:cpu,cpuacct:/docker/a1\n"},
                                            {"memory/memory.limit_in_bytes", "2000\n"},
                                            {"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                                            {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.memory_bytes, 2000U);
  EXPECT_EQ(limits.cpu_count, 1U);
}

TEST(ContainerLimits, WithoutGroupsThereIsNoLimit) {
  EXPECT_EQ(limits_of({}).memory_bytes, ContainerLimits().memory_bytes);
  EXPECT_EQ(limits_of({}).cpu_count, ContainerLimits().cpu_count);
}

}  // namespace
}  // namespace tiercel
