#include "common/memory_pool.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <shared_mutex>

#include "common/error.h"
#include "common/page_heap.h"
#include "common/system.h"

namespace tiercel {
namespace {

// Smaller blocks come from malloc. So do all under AddressSanitizer, which can check only those.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kMinHeapBytes = ~std::size_t{0};
#else
constexpr std::size_t kMinHeapBytes = 16 * 1024;
#endif

std::size_t block_bytes(std::size_t requested) {
  const std::size_t padded = requested + kSimdPadding;
  const std::size_t unit = padded >= kMinHeapBytes ? PageHeap::kPageBytes : kSimdPadding;
  return (padded + unit - 1) & ~(unit - 1);
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

struct MemoryPool::State {
  std::atomic<std::size_t> limit_bytes = physical_memory_bytes() / 5 * 4;
  std::atomic<std::size_t> used_bytes = 0;
  std::atomic<std::size_t> allocations_to_failure = 0;
  std::mutex mutex;
  PageHeap heap;  // Guarded by mutex.
  std::shared_mutex reclaimer_mutex;
  MemoryReclaimer* reclaimer = nullptr;  // Guarded by reclaimer_mutex.

  bool is_planned_failure() {
    std::size_t left = allocations_to_failure.load(std::memory_order_relaxed);
    while (left != 0 && !allocations_to_failure.compare_exchange_weak(left, left - 1)) {
    }
    return left == 1;
  }

  bool reclaim(std::size_t bytes) {
    const std::shared_lock lock(reclaimer_mutex);
    return reclaimer != nullptr && reclaimer->reclaim(bytes);
  }

  // Counts the bytes as used, unless they cannot be made to fit under the limit.
  bool charge(std::size_t bytes, std::size_t limit) {
    std::size_t used = used_bytes.load(std::memory_order_relaxed);
    while (bytes <= limit) {
      if (used + bytes <= limit) {
        if (used_bytes.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed)) return true;
      } else {
        const bool freed_some = reclaim(used + bytes - limit);
        used = used_bytes.load(std::memory_order_relaxed);
        if (!freed_some && used + bytes > limit) break;
      }
    }
    return false;
  }

  // The gaps between blocks take memory too. Before they take much more than the limit, the cache makes room.
  std::byte* take_block(std::size_t bytes, std::size_t limit) {
    if (bytes < kMinHeapBytes) return static_cast<std::byte*>(std::aligned_alloc(kSimdPadding, bytes));
    for (bool may_reclaim = true;; may_reclaim = reclaim(bytes)) {
      const std::scoped_lock lock(mutex);
      if (!may_reclaim || heap.make_room(bytes, limit + limit / 16)) return heap.allocate(bytes);
    }
  }
};

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  Buffer taken(std::move(other));
  std::swap(pool_, taken.pool_);
  std::swap(data_, taken.data_);
  std::swap(size_, taken.size_);
  return *this;
}

Buffer::~Buffer() {
  if (data_ != nullptr) pool_->release(data_, size_);
}

MemoryPool::MemoryPool() : state_(std::make_unique<State>()) {}
MemoryPool::~MemoryPool() = default;

Buffer MemoryPool::allocate(std::size_t bytes) {
  const std::size_t limit = limit_bytes();
  const std::size_t block = block_bytes(std::min(bytes, limit));
  if (!state_->is_planned_failure() && state_->charge(block, limit)) {
    if (std::byte* data = state_->take_block(block, limit)) return {this, data, bytes};
    state_->used_bytes.fetch_sub(block, std::memory_order_relaxed);
  }
  throw Error(ErrorCode::kOutOfMemory, "could not allocate {:.1f} MiB with {:.1f} MiB in use and a limit of {:.1f} MiB",
              mebibytes(bytes), mebibytes(used_bytes()), mebibytes(limit))
      .hint("raise the limit with SET memory_limit");
}

Buffer MemoryPool::allocate_zeroed(std::size_t bytes) {
  Buffer buffer = allocate(bytes);
  std::memset(buffer.data(), 0, bytes);
  return buffer;
}

void MemoryPool::release(std::byte* data, std::size_t bytes) noexcept {
  const std::size_t block = block_bytes(bytes);
  if (block < kMinHeapBytes) {
    std::free(data);
  } else {
    const std::scoped_lock lock(state_->mutex);
    state_->heap.release(data, block);
  }
  state_->used_bytes.fetch_sub(block, std::memory_order_relaxed);
}

void MemoryPool::set_limit_bytes(std::size_t bytes) {
  state_->limit_bytes = std::min(bytes, ~std::size_t{0} >> 8);  // Sums of blocks must not wrap.
  if (const std::size_t used = used_bytes(); used > bytes) state_->reclaim(used - bytes);
}
std::size_t MemoryPool::limit_bytes() const { return state_->limit_bytes.load(std::memory_order_relaxed); }
std::size_t MemoryPool::used_bytes() const { return state_->used_bytes.load(std::memory_order_relaxed); }

std::size_t MemoryPool::available_bytes() const {
  const std::shared_lock lock(state_->reclaimer_mutex);
  const std::size_t room = limit_bytes() + (state_->reclaimer != nullptr ? state_->reclaimer->cached_bytes() : 0);
  return room - std::min(room, used_bytes());
}

void MemoryPool::set_reclaimer(MemoryReclaimer* reclaimer) {
  const std::scoped_lock lock(state_->reclaimer_mutex);
  state_->reclaimer = reclaimer;
}

void MemoryPool::fail_allocation(std::size_t n) { state_->allocations_to_failure = n; }
bool MemoryPool::has_pending_failure() const { return state_->allocations_to_failure != 0; }

void MemoryPool::trim() {
  const std::size_t limit = limit_bytes();
  const std::size_t reserve = std::min(limit / 16, limit - std::min(limit, used_bytes()));
  const std::scoped_lock lock(state_->mutex);
  state_->heap.trim(reserve);
}

}  // namespace tiercel
