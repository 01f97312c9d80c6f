// The page heap, the pool above it, and the arenas above that.
#include <gtest/gtest.h>

#include <map>
#include <span>

#include "common/arena.h"
#include "common/error.h"
#include "common/page_heap.h"
#include "common/scheduler.h"
#include "common/system.h"

namespace tiercel {
namespace {

constexpr std::size_t kPage = PageHeap::kPageBytes;

std::uint64_t scramble(std::uint64_t seed) { return (seed + 1) * 0x9e3779b97f4a7c15 >> 7; }

bool is_aligned(const void* address) { return reinterpret_cast<std::uintptr_t>(address) % kSimdPadding == 0; }

bool is_filled(const std::byte* bytes, std::size_t size, std::byte value) {
  return size == 0 || (bytes[0] == value && std::memcmp(bytes, bytes + 1, size - 1) == 0);
}

TEST(PageHeap, ReusesTheLowestRunAndJoinsFreeNeighbours) {
  PageHeap heap;
  std::byte* const first = heap.allocate(kPage);
  std::byte* const second = heap.allocate(2 * kPage);
  std::byte* const third = heap.allocate(kPage);
  std::byte* const last = heap.allocate(kPage);
  heap.release(first, kPage);
  heap.release(third, kPage);
  EXPECT_EQ(heap.allocate(2 * kPage), last + kPage);
  heap.release(second, 2 * kPage);
  EXPECT_EQ(heap.allocate(4 * kPage), first);
}

TEST(PageHeap, AlwaysTakesTheLowestGapThatFits) {
  PageHeap heap;
  std::byte* const begin = heap.allocate(kPage);
  std::map<std::byte*, std::size_t> taken = {{begin, kPage}};
  for (std::uint64_t step = 0; step < 20'000; ++step) {
    const std::uint64_t random = scramble(scramble(step));
    if ((random >> 8) % 400 < taken.size() && taken.size() > 1) {
      const auto victim =
          std::next(taken.begin(), static_cast<std::ptrdiff_t>(1 + (random >> 20) % (taken.size() - 1)));
      heap.release(victim->first, victim->second);
      taken.erase(victim);
      continue;
    }
    const std::size_t bytes = (1 + (random >> 20) % (std::size_t{1} << step % 10)) * kPage;
    std::byte* expected = begin;
    for (auto run = taken.begin(); run != taken.end() && run->first < expected + bytes; ++run) {
      expected = run->first + run->second;
    }
    ASSERT_EQ(heap.allocate(bytes), expected) << "step " << step;
    taken.emplace(expected, bytes);
  }
}

TEST(PageHeap, TrimmingKeepsTheLowestIdlePages) {
  PageHeap heap;
  std::byte* const pages = heap.allocate(4 * kHugePageBytes);
  std::memset(pages, 1, 4 * kHugePageBytes);
  EXPECT_EQ(heap.idle_bytes(), 0U);
  heap.release(pages, 4 * kHugePageBytes);
  EXPECT_EQ(heap.idle_bytes(), 4 * kHugePageBytes);
  heap.trim(kHugePageBytes);
  EXPECT_EQ(heap.idle_bytes(), kHugePageBytes);
  EXPECT_EQ(pages[kHugePageBytes - 1], std::byte{1});
  EXPECT_EQ(pages[kHugePageBytes], std::byte{0});
}

TEST(PageHeap, TrimmingDiscardsOnlyFreePages) {
  PageHeap heap;
  std::byte* const before = heap.allocate(kPage);
  std::byte* const freed = heap.allocate(3 * kHugePageBytes);
  std::byte* const after = heap.allocate(kPage);
  std::memset(before, 1, 3 * kHugePageBytes + 2 * kPage);
  heap.release(freed, 3 * kHugePageBytes);
  heap.trim(0);
  EXPECT_TRUE(is_filled(before, kPage, std::byte{1}));
  EXPECT_TRUE(is_filled(after, kPage, std::byte{1}));
  EXPECT_EQ(heap.allocate(3 * kHugePageBytes), freed);
  EXPECT_EQ(freed[kHugePageBytes], std::byte{0});
}

TEST(MemoryPool, BuffersOfManyThreadsNeverOverlap) {
  MemoryPool pool;
  Scheduler(4).parallel_for(8, [&](std::size_t task, std::size_t /*worker*/) {
    std::vector<Buffer> buffers(16);
    for (std::size_t step = 0; step < 500; ++step) {
      const std::uint64_t random = scramble(task * 1000 + step);
      const std::size_t slot = (random >> 20) % buffers.size();
      const auto tag = static_cast<std::byte>(task * buffers.size() + slot);
      Buffer& buffer = buffers[slot];
      ASSERT_TRUE(buffer.data() == nullptr || is_filled(buffer.data(), buffer.size() + kSimdPadding, tag));
      buffer = pool.allocate((random >> 32) % (std::size_t{1} << step % 19));
      ASSERT_TRUE(is_aligned(buffer.data()));
      std::memset(buffer.data(), static_cast<int>(tag), buffer.size() + kSimdPadding);
      if (step % 100 == 0) pool.trim();
    }
  });
  EXPECT_EQ(pool.used_bytes(), 0U);
}

TEST(MemoryPool, RefusesWhatExceedsItsLimitAndCarriesOn) {
  MemoryPool pool;
  pool.set_limit_bytes(1 << 20);
  Buffer held = pool.allocate(600'000);
  const std::size_t used = pool.used_bytes();
  for (const std::size_t bytes : {std::size_t{600'000}, ~std::size_t{0}}) {
    try {
      pool.allocate(bytes);
      FAIL() << "allocated " << bytes;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kOutOfMemory);
    }
    EXPECT_EQ(pool.used_bytes(), used);
  }
  held = {};
  held = pool.allocate_zeroed(600'000);
  EXPECT_TRUE(is_filled(held.data(), held.size(), std::byte{0}));
}

TEST(MemoryPool, FailsTheAllocationThatATestNames) {
  MemoryPool pool;
  pool.fail_allocation(2);
  pool.allocate(1);
  EXPECT_TRUE(pool.has_pending_failure());
  EXPECT_THROW(pool.allocate(1), Error);
  EXPECT_FALSE(pool.has_pending_failure());
  pool.allocate(1);
  EXPECT_EQ(pool.used_bytes(), 0U);
}

TEST(Arena, AllocationsAreAlignedPaddedAndApart) {
  MemoryPool pool;
  Arena arena(pool);
  std::vector<std::span<std::byte>> allocations;
  for (std::size_t i = 0; i < 250; ++i) {
    const std::size_t size = scramble(i) % (std::size_t{1} << i % 18);
    if (i % 3 == 0) {
      allocations.emplace_back(reinterpret_cast<std::byte*>(arena.allocate_text(size + 1)), size + 1);
    } else {
      allocations.emplace_back(arena.allocate<std::byte>(size), size + kSimdPadding);
      ASSERT_TRUE(is_aligned(allocations.back().data()));
    }
    std::memset(allocations.back().data(), static_cast<int>(i), allocations.back().size());
  }
  const Arena moved = std::move(arena);
  for (std::size_t i = 0; i < allocations.size(); ++i) {
    ASSERT_TRUE(is_filled(allocations[i].data(), allocations[i].size(), static_cast<std::byte>(i)));
  }
}

TEST(Arena, DoesNotGrowWhenResetForEachBatch) {
  MemoryPool pool;
  {
    Arena arena(pool);
    std::size_t first_batch_bytes = 0;
    for (int batch = 0; batch < 20; ++batch) {
      arena.reset();
      for (int column = 0; column < 30; ++column) arena.allocate<std::int64_t>(2048);
      if (batch == 0) first_batch_bytes = arena.reserved_bytes();
      ASSERT_EQ(arena.reserved_bytes(), first_batch_bytes);
    }
  }
  EXPECT_EQ(pool.used_bytes(), 0U);
}

}  // namespace
}  // namespace tiercel
