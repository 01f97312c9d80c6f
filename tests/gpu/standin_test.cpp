// The stand-in finds what it claims to. Each mistake here is one that a GPU may forgive.
#include "gpu/runtime/context.h"
#include "gpu/runtime/libraries.h"
#include "tests/gpu/test_device.h"

namespace tiercel::gpu {
namespace {

class StandinDeathTest : public DeviceTest {
 protected:
  void SetUp() override { TIERCEL_NEEDS_STANDIN(); }

  // The kernel is compiled first, so that the child starts no compiler.
  void expect_report(const std::string& body, const LaunchShape& shape, const char* report) {
    const ScopedVariable exact("TIERCEL_GPU_EXACT_ALLOCATIONS", "1");
    Device checked(list_devices()[0], memory);
    checked.kernels().get(test_kernel(body));
    EXPECT_DEATH(run_test_kernel(checked, body, shape, 64), report) << body;
  }
};

TEST_F(StandinDeathTest, ReportsDivergence) {
  expect_report("if (thread != 5) sync_block();", {.threads = 64}, "divergence");
  expect_report("if (thread % 2) out[thread] = warp_ballot(true); sync_block();", {.threads = 64}, "divergence");
  expect_report("if (thread < 32) { sync_block(); out[thread] = 1; } else { sync_block(); }", {.threads = 64},
                "different places");
}

TEST_F(StandinDeathTest, ReportsBadAccessesAndLaunches) {
  expect_report("out[thread + 1] = 1;", {.threads = 64}, "outside device memory in kernel run|SEGV");
  expect_report("out[thread] = load_read_only(reinterpret_cast<UInt32*>(reinterpret_cast<char*>(out) + 2));",
                {.threads = 32}, "misaligned");
  expect_report("out[thread + 1] = 1;", {.threads = 512}, "cannot be launched");
  expect_report("out[thread + 1] = 1;", {.shared_bytes = 300'000}, "cannot be launched");
}

TEST_F(StandinDeathTest, ReportsMistakesOfTheHost) {
  const DeviceBuffer buffer = device.allocate(8);
  EXPECT_DEATH(*buffer.as<volatile int>() = 1, "touched device memory|SEGV");
  cuda::Address address = 0;
  EXPECT_DEATH(load_driver().cuMemAlloc_v2(&address, 8), "no current context");
  EXPECT_DEATH(load_driver().cuDevicePrimaryCtxRelease_v2(0), "leaked");
}

#ifdef __SANITIZE_THREAD__
TEST_F(StandinDeathTest, AVoteHidesNoRace) {
  const auto run_with = [&](const char* meeting) {
    const std::string body = fmt::format("if (thread == 0) out[0] = 1; {}; if (thread == 1) out[1] = out[0];", meeting);
    run_test_kernel(device, body, {.threads = 32}, 64);
  };
  run_with("sync_warp()");
  EXPECT_DEATH((run_with("warp_any(true)"), std::exit(0)), "data race");
}
#endif

TEST_F(StandinDeathTest, MemoryStartsPoisonedAndWorkWaits) {
  Stream stream(device);
  const DeviceBuffer buffer = device.allocate(8);
  EXPECT_EQ(stream.read<std::uint32_t>(buffer.address()), 0xa7a7a7a7);
  const PinnedBuffer pinned = device.allocate_pinned(8);
  stream.fill(buffer.address(), 1, 8);
  stream.download_pinned(pinned.data(), buffer.address(), 8);
  EXPECT_NE(*pinned.as<char>(), 1);
  stream.wait();
  EXPECT_EQ(*pinned.as<char>(), 1);
}

}  // namespace
}  // namespace tiercel::gpu
