#include <algorithm>
#include <ctime>
#include <numeric>
#include <random>
#include <thread>

#include "tests/gpu/test_device.h"

namespace tiercel::gpu {
namespace {

using Runtime = DeviceTest;

constexpr std::size_t kMebibyte = std::size_t{1} << 20;

template <typename Call>
std::optional<DeviceFailure> failure_of(const Call& call) {
  try {
    call();
    return std::nullopt;
  } catch (const DeviceError& error) {
    return error.failure();
  }
}

TEST_F(Runtime, TransfersOfAnySizeComeBack) {
  Stream stream(device);
  for (const std::size_t count : {0, 1, 16'383, 16'385, 2'500'001}) {
    std::vector<std::uint32_t> values(count);
    std::iota(values.begin(), values.end(), count);
    const DeviceBuffer first = to_device(stream, values);
    const DeviceBuffer second = device.allocate(first.size());
    stream.copy(second.address(), first.address(), first.size());
    EXPECT_TRUE(to_host<std::uint32_t>(stream, second) == values) << count;
  }
}

TEST_F(Runtime, OffsetsPassFourGibibytes) {
  constexpr std::uint64_t kWords = (std::uint64_t{1} << 29) + 256;
  const ProgramPtr program = device.kernels().get(test_kernel("out[(UInt64{1} << 29) + thread] += thread;"));
  Stream stream(device);
  const DeviceBuffer buffer = device.allocate(8 * kWords);
  stream.fill(buffer.address() + 8 * (kWords - 256), 0, 8 * 256);
  stream.launch(program->kernel("run"), {}, buffer.address());
  EXPECT_EQ(stream.read<std::uint64_t>(buffer.address() + 8 * (kWords - 1)), 255);
}

TEST_F(Runtime, BuffersNeverOverlapAndFreeSpaceJoinsUp) {
  device.set_limit_bytes(8 * kMebibyte);
  std::mt19937 random(1);
  std::vector<DeviceBuffer> buffers(40);
  for (int step = 0; step < 2000; ++step) {
    DeviceBuffer fresh =
        device.allocate(1 + random() % 50'000, random() % 2 ? BufferUse::kCached : BufferUse::kWorking);
    ASSERT_EQ(fresh.address() % 256, 0);
    for (const DeviceBuffer& other : buffers) {
      ASSERT_TRUE(fresh.address() + fresh.size() <= other.address() ||
                  other.address() + other.size() <= fresh.address());
    }
    buffers[random() % buffers.size()] = std::move(fresh);
  }
  EXPECT_EQ(failure_of([&] { device.allocate(8 * kMebibyte); }), DeviceFailure::kOutOfMemory);
  buffers.clear();
  EXPECT_EQ(device.used_bytes(), 0);
  EXPECT_EQ(device.allocate(8 * kMebibyte).size(), 8 * kMebibyte);
}

TEST_F(Runtime, MemoryIsNotReusedUnderQueuedWork) {
  device.set_limit_bytes(kMebibyte);
  for (int round = 0; round < 20; ++round) {
    Stream earlier(device);
    Stream later(device);
    earlier.allocate_filled(kMebibyte, 1);
    const DeviceBuffer buffer = later.allocate_filled(kMebibyte, 2);
    later.wait();
    earlier.wait();
    EXPECT_EQ(later.read<std::uint8_t>(buffer.address() + kMebibyte - 1), 2);
  }
}

TEST_F(Runtime, AHotQueryAllocatesNothingFromTheDriver) {
  TIERCEL_NEEDS_STANDIN();
  if (environment_variable("TIERCEL_GPU_EXACT_ALLOCATIONS")) GTEST_SKIP();
  run_test_kernel(device, "out[thread] = thread;", {}, 100'000);
  device.trim();
  const std::uint64_t calls = standin_controls().allocation_calls;
  run_test_kernel(device, "out[thread] = thread;", {}, 100'000);
  EXPECT_EQ(standin_controls().allocation_calls, calls);
  device.release_unused();
  EXPECT_EQ(standin_controls().device_bytes, 0);
}

TEST_F(Runtime, PinnedMemoryCountsAgainstTheLimit) {
  memory.set_limit_bytes(3 * kMebibyte);
  {
    const PinnedBuffer pinned = device.allocate_pinned(2 * kMebibyte);
    EXPECT_GE(memory.used_bytes(), 2 * kMebibyte);
    EXPECT_EQ(failure_of([&] { device.allocate_pinned(2 * kMebibyte); }), DeviceFailure::kOutOfMemory);
  }
  device.release_unused();
  EXPECT_EQ(memory.used_bytes(), 0);
  EXPECT_FALSE(device.fault());
}

TEST_F(Runtime, ThreadsShareADevice) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int round = 0; round < 3; ++round) {
        EXPECT_EQ(run_test_kernel(device, "out[thread] = thread;", {.threads = 32}, 256)[31], 31);
      }
    });
  }
}

TEST_F(Runtime, AWaitBurnsNoCore) {
  TIERCEL_NEEDS_STANDIN();
  Stream stream(device);
  const DeviceBuffer buffer = stream.allocate_filled(8, 0);
  standin_controls().stall_milliseconds = 200;
  const std::clock_t before = std::clock();
  stream.wait();
  standin_controls().stall_milliseconds = 0;
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 10);
}

// The stand-in ends the process if anything is left when the last device closes.
TEST(RuntimeFailures, EveryCallMayFail) {
  TIERCEL_NEEDS_STANDIN();
  MemoryPool memory;
  std::uint64_t failing_call = 0;
  do {
    standin_controls().calls_to_failure = ++failing_call;
    std::optional<Device> device;
    const auto failure = failure_of([&] {
      device.emplace(list_devices()[0], memory);
      EXPECT_EQ(run_test_kernel(*device, "out[thread] = thread;", {.threads = 32}, 256)[31], 31);
    });
    if (!device) continue;
    EXPECT_EQ(device->fault().has_value(), failure == DeviceFailure::kFault);
    EXPECT_EQ(device->used_bytes(), 0);
    if (device->fault()) {
      EXPECT_NE(device->fault()->find("CUDA_ERROR_LAUNCH_FAILED"), std::string::npos);
      EXPECT_EQ(failure_of([&] { device->allocate(1); }), DeviceFailure::kFault);
    }
  } while (standin_controls().calls_to_failure.exchange(0) == 0);
  EXPECT_GT(failing_call, 15);
  EXPECT_EQ(memory.used_bytes(), 0);
}

}  // namespace
}  // namespace tiercel::gpu
