// gpu/device/platform.h means the same on a GPU, on fibers and on real threads.
#include <bit>

#include "tests/gpu/test_device.h"

namespace tiercel::gpu {
namespace {

class Platform : public DeviceTest, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) {
      TIERCEL_NEEDS_STANDIN();
      standin_controls().real_threads = true;
    }
  }
  void TearDown() override {
    if (!kOnHardware) standin_controls().real_threads = false;
  }
};

INSTANTIATE_TEST_SUITE_P(RealThreads, Platform, testing::Bool());

TEST_P(Platform, VotesAndShuffles) {
  const auto out = run_test_kernel(device, R"(
    out += 8 * thread;
    out[0] = warp_ballot(thread % 3 == 0);
    out[1] = warp_any(thread == 40) + 2 * warp_all(thread != 40);
    out[2] = warp_match(UInt64{thread % 4} << 40);
    out[3] = shuffle(UInt64{thread} << 33, 5);
    out[4] = shuffle_up(thread, 3);
    out[5] = shuffle_down(thread, 3);
    out[6] = shuffle_xor(1.5 * thread, 1) * 2;
    out[7] = sync_block_count(thread < 41);)",
                                   {.threads = 64}, 8 * 64);
  for (std::uint64_t thread = 0; thread < 64; ++thread) {
    const std::vector<std::uint64_t> expected = {thread < 32 ? 0x49249249U : 0x92492492U,
                                                 thread < 32 ? 2U : 1U,
                                                 0x11111111U << thread % 4,
                                                 (thread / 32 * 32 + 5) << 33,
                                                 thread % 32 < 3 ? thread : thread - 3,
                                                 thread % 32 > 28 ? thread : thread + 3,
                                                 3 * (thread ^ 1),
                                                 41};
    EXPECT_EQ(std::vector(&out[8 * thread], &out[8 * thread] + 8), expected) << thread;
  }
}

TEST_P(Platform, Atomics) {
  const auto out = run_test_kernel(device, R"(
    const Int64 id = grid_thread_index();
    atomic_add(out, UInt64{1} << 32);
    atomic_min(reinterpret_cast<Int64*>(out + 1), 5 - id);
    atomic_max(out + 2, id);
    atomic_or(out + 3, UInt64{1} << id % 50);
    atomic_add(reinterpret_cast<double*>(out + 4), 0.5);
    if (atomic_compare_exchange(out + 5, 0, 7) == 0) atomic_add(out + 6, 1);
    if (atomic_exchange(reinterpret_cast<UInt32*>(out + 7), 9) == 0) atomic_add(out + 6, 1);)",
                                   {3, 64}, 8);
  EXPECT_EQ(out, (std::vector<std::uint64_t>{192UL << 32, -186UL, 191, (1UL << 50) - 1,
                                             std::bit_cast<std::uint64_t>(96.0), 7, 2, 9}));
}

TEST_P(Platform, SharedMemoryBeyondTheDefaultSize) {
  const auto out = run_test_kernel(device, R"(
    TIERCEL_SHARED UInt32 fixed[64];
    UInt64* launched = launch_shared_memory<UInt64>();
    fixed[thread] = thread + block_index();
    launched[7999 - thread] = 1000 * thread;
    sync_block();
    out[grid_thread_index()] = fixed[63 - thread] + launched[7999 - (thread ^ 32)];)",
                                   {2, 64, 64000}, 128);
  for (std::uint64_t i = 0; i < 128; ++i) EXPECT_EQ(out[i], 63 - i % 64 + i / 64 + 1000 * (i % 64 ^ 32));
}

TEST_P(Platform, AThreadCanWaitForAnother) {
  const auto out = run_test_kernel(device, R"(
    while (load_acquire(out) != thread) pause();
    out[1] = out[1] * 3 + thread;
    store_release(out, thread + 1);)",
                                   {.threads = 64}, 2);
  std::uint64_t expected = 0;
  for (std::uint64_t thread = 0; thread < 64; ++thread) expected = expected * 3 + thread;
  EXPECT_EQ(out[1], expected);
}

TEST_P(Platform, BitCounts) {
  const auto out = run_test_kernel(device, R"(
    const UInt64 wide = UInt64{thread % 2 * 5} << 2 * thread;
    const UInt32 narrow = wide;
    out += 4 * thread;
    out[0] = count_bits(wide) + 100 * leading_zeros(wide) + 10000 * trailing_zeros(wide);
    out[1] = count_bits(narrow) + 100 * leading_zeros(narrow) + 10000 * trailing_zeros(narrow);
    out[2] = multiply_high(wide, ~UInt64{0}) + multiply_high(narrow, 4U);
    out[3] = funnel_shift_right(narrow, 3, thread);)",
                                   {.threads = 32}, 4 * 32);
  const auto counts = [](auto bits) {
    return std::popcount(bits) + 100 * std::countl_zero(bits) + 10000 * std::countr_zero(bits);
  };
  for (std::uint64_t thread = 0; thread < 32; ++thread) {
    const std::uint64_t wide = thread % 2 * 5 << 2 * thread;
    const auto narrow = static_cast<std::uint32_t>(wide);
    EXPECT_EQ(out[4 * thread], counts(wide));
    EXPECT_EQ(out[4 * thread + 1], counts(narrow));
    EXPECT_EQ(out[4 * thread + 2], wide - (wide != 0) + (narrow >> 30));
    EXPECT_EQ(out[4 * thread + 3], static_cast<std::uint32_t>((3UL << 32 | narrow) >> thread));
  }
}

}  // namespace
}  // namespace tiercel::gpu
