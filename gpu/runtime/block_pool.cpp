#include "gpu/runtime/block_pool.h"

#include <algorithm>

namespace tiercel::gpu {
namespace {

constexpr std::size_t kBlockUnitBytes = 256;
constexpr std::size_t kSlabUnitBytes = std::size_t{2} << 20;  // The driver's own page.
// One live block holds its whole slab, so a small limit needs small slabs.
constexpr std::size_t kMinSlabsUnderLimit = 16;

std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

PooledBlock::~PooledBlock() {
  if (pool_ != nullptr) pool_->retire(start_, size_);
}

BlockPool::BlockPool(Context& context, SlabSource& source, std::size_t max_slab_bytes)
    : context_(context), source_(source), max_slab_bytes_(max_slab_bytes) {}

BlockPool::~BlockPool() {
  for (const auto& [start, slab] : slabs_) source_.release(start);
}

std::size_t BlockPool::block_bytes(std::size_t requested) const {
  return round_up(std::max<std::size_t>(requested, 1), max_slab_bytes_ == 0 ? 1 : kBlockUnitBytes);
}

std::optional<PooledBlock> BlockPool::try_allocate(std::size_t bytes, BufferUse use) {
  context_.throw_if_faulted();
  if (bytes > limit_bytes_) return std::nullopt;
  const std::size_t block = block_bytes(bytes);
  std::unique_lock lock(mutex_);
  if (!retired_.empty()) free_retired(context_.oldest_busy_ticket());
  std::optional<std::uint64_t> start = find_room(block, use);
  if (!start && !retired_.empty()) {
    const std::uint64_t ticket = context_.draw_ticket();
    lock.unlock();
    context_.wait_for_all();
    lock.lock();
    free_retired(ticket);
    start = find_room(block, use);
  }
  if (!start) return std::nullopt;
  used_bytes_ += block;
  return PooledBlock(this, *start, bytes);
}

std::optional<std::uint64_t> BlockPool::find_room(std::size_t bytes, BufferUse use) {
  if (used_bytes_ + bytes > limit_bytes_) return std::nullopt;
  if (const auto start = take_free(bytes, use)) return start;
  if (add_slab(bytes, use)) return take_free(bytes, use);
  release_empty_slabs(0);
  if (add_slab(bytes, use)) return take_free(bytes, use);
  return take_free(bytes, use == BufferUse::kCached ? BufferUse::kWorking : BufferUse::kCached);
}

std::optional<std::uint64_t> BlockPool::take_free(std::size_t bytes, BufferUse use) {
  const auto best = by_size(use).lower_bound({bytes, 0});
  if (best == by_size(use).end()) return std::nullopt;
  const auto [size, start] = *best;
  remove_free(start, use);
  if (size > bytes) add_free(start + bytes, size - bytes);
  return start;
}

bool BlockPool::add_slab(std::size_t bytes, BufferUse use) {
  const std::size_t limit = limit_bytes_;
  if (slab_bytes_ + bytes > limit) return false;
  std::size_t wanted = std::min({std::max(slab_bytes_, kSlabUnitBytes), max_slab_bytes_, limit / kMinSlabsUnderLimit});
  wanted = block_bytes(std::max(wanted, bytes));
  if (wanted > kSlabUnitBytes && max_slab_bytes_ != 0) wanted = round_up(wanted, kSlabUnitBytes);
  std::optional<std::uint64_t> start;
  if (wanted != bytes && slab_bytes_ + wanted <= limit) start = source_.acquire(wanted);
  if (!start) start = source_.acquire(wanted = bytes);
  if (!start) return false;
  slabs_.emplace(*start, Slab{wanted, use});
  slab_bytes_ += wanted;
  add_free(*start, wanted);
  return true;
}

void BlockPool::retire(std::uint64_t start, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  retired_.push_back({start, block_bytes(bytes), context_.draw_ticket()});
  used_bytes_ -= block_bytes(bytes);
}

void BlockPool::free_retired(std::uint64_t below_ticket) {
  for (; !retired_.empty() && retired_.front().ticket < below_ticket; retired_.pop_front()) {
    add_free(retired_.front().start, retired_.front().bytes);
  }
  if (max_slab_bytes_ == 0) release_empty_slabs(0);
}

void BlockPool::add_free(std::uint64_t start, std::size_t bytes) {
  const auto& [slab_start, slab] = *std::prev(slabs_.upper_bound(start));
  const auto next = free_by_start_.find(start + bytes);
  if (next != free_by_start_.end() && next->first < slab_start + slab.bytes) {
    bytes += next->second;
    remove_free(next->first, slab.use);
  }
  if (const auto later = free_by_start_.lower_bound(start); later != free_by_start_.begin() && start != slab_start) {
    if (const auto [earlier_start, earlier_bytes] = *std::prev(later); earlier_start + earlier_bytes == start) {
      remove_free(earlier_start, slab.use);
      start = earlier_start;
      bytes += earlier_bytes;
    }
  }
  free_by_start_.emplace(start, bytes);
  by_size(slab.use).emplace(bytes, start);
}

void BlockPool::remove_free(std::uint64_t start, BufferUse use) {
  by_size(use).erase({free_by_start_.at(start), start});
  free_by_start_.erase(start);
}

void BlockPool::release_empty_slabs(std::size_t spare_bytes) {
  for (auto slab = slabs_.begin(); slab != slabs_.end() && slab_bytes_ - used_bytes_ > spare_bytes;) {
    const auto free = free_by_start_.find(slab->first);
    if (free == free_by_start_.end() || free->second != slab->second.bytes) {
      ++slab;
      continue;
    }
    remove_free(slab->first, slab->second.use);
    source_.release(slab->first);
    slab_bytes_ -= slab->second.bytes;
    slab = slabs_.erase(slab);
  }
}

void BlockPool::trim(std::size_t spare_bytes) {
  const std::scoped_lock lock(mutex_);
  // After a fault, queues stay busy for good, and the driver itself waits before it frees.
  free_retired(context_.fault() ? context_.draw_ticket() : context_.oldest_busy_ticket());
  release_empty_slabs(spare_bytes);
}

}  // namespace tiercel::gpu
