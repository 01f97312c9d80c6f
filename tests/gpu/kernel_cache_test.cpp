#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/gpu/test_device.h"

namespace tiercel::gpu {
namespace {

namespace fs = std::filesystem;

class KernelCacheTest : public DeviceTest {
 protected:
  ~KernelCacheTest() override { fs::remove_all(folder); }

  // In a device of its own, as a new process would.
  KernelCacheCounts load_afresh() {
    const ScopedVariable variable("TIERCEL_KERNEL_CACHE", folder);
    Device other(list_devices()[0], memory);
    for (int i = 0; i < 2; ++i) EXPECT_EQ(run_test_kernel(other, "out[thread] = 7;", {.threads = 32}, 32)[0], 7);
    return other.kernels().counts();
  }

  const fs::path folder = fs::temp_directory_path() / fmt::format("tiercel-kernels-{}", getpid());
};

TEST_F(KernelCacheTest, CompilesOnceUnlessTheFileIsDamaged) {
  EXPECT_EQ(load_afresh().compiled, 1);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(load_afresh().read_from_disk, 1);
  std::fstream(fs::directory_iterator(folder)->path()).seekp(100) << "damage";
  EXPECT_EQ(load_afresh().compiled, 1);
  EXPECT_EQ(load_afresh().compiled, 0);
  fs::permissions(folder, fs::perms::all);
  EXPECT_EQ(load_afresh().read_from_disk, 0) << "others could have written it";
}

TEST_F(KernelCacheTest, CompilesInTheBackground) {
  const std::string source = test_kernel("out[thread] = thread;");
  EXPECT_EQ(device.kernels().find(source), nullptr);
  while (device.kernels().find(source) == nullptr) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  EXPECT_EQ(device.kernels().find(source), device.kernels().get(source));
  EXPECT_GE(device.kernels().get(source)->kernel("run").resident_blocks(256), device.properties().multiprocessor_count);
  device.kernels().find(test_kernel("out[thread] = 7;"));  // The device closes meanwhile.
}

TEST_F(KernelCacheTest, BadSourceLeavesTheDeviceOn) {
  const std::string source = test_kernel("no_such_function();");
  try {
    device.kernels().get(source);
    FAIL();
  } catch (const DeviceError& error) {
    EXPECT_EQ(error.failure(), DeviceFailure::kCompile);
    EXPECT_NE(error.message().find("no_such_function"), std::string::npos);
  }
  EXPECT_THROW(device.kernels().find(source), DeviceError);
  EXPECT_THROW(device.kernels().get(test_kernel("out[thread] = thread;"))->kernel("missing"), DeviceError);
  EXPECT_FALSE(device.fault());
}

}  // namespace
}  // namespace tiercel::gpu
