// Cuts buffers from large slabs, since the driver takes up to milliseconds to allocate or free one. Threads share it.
//
// A freed block is first retired, and joins the free ones only when the work that was queued before is done. A free
// block is chosen by best fit, and never spans two slabs.
#pragma once

#include <array>
#include <map>
#include <set>

#include "gpu/runtime/context.h"
#include "gpu/runtime/device.h"

namespace tiercel::gpu {

class SlabSource {
 public:
  virtual ~SlabSource() = default;
  // Nothing if memory is short.
  virtual std::optional<std::uint64_t> acquire(std::size_t bytes) = 0;
  virtual void release(std::uint64_t start) noexcept = 0;
};

class BlockPool {
 public:
  // Slabs grow with the pool up to `max_slab_bytes`, unless one block needs more. With 0, each block is a slab of
  // exactly its size and is never reused, so that a memory checker sees its ends.
  BlockPool(Context& context, SlabSource& source, std::size_t max_slab_bytes);
  ~BlockPool();

  // Waits for retired blocks, if need be. Nothing if there is no room.
  std::optional<PooledBlock> try_allocate(std::size_t bytes, BufferUse use);
  void retire(std::uint64_t start, std::size_t bytes) noexcept;
  // Releases empty slabs until no more than `spare_bytes` are unused.
  void trim(std::size_t spare_bytes);

  // On the sum of the slabs.
  void set_limit_bytes(std::size_t bytes) { limit_bytes_ = bytes; }
  std::size_t limit_bytes() const { return limit_bytes_; }
  std::size_t used_bytes() const { return used_bytes_; }

 private:
  struct Slab {
    std::size_t bytes;
    BufferUse use;
  };
  struct Retired {
    std::uint64_t start;
    std::size_t bytes;
    std::uint64_t ticket;
  };
  using SizeAndStart = std::pair<std::size_t, std::uint64_t>;

  // All of these need the mutex.
  std::optional<std::uint64_t> find_room(std::size_t bytes, BufferUse use);
  std::optional<std::uint64_t> take_free(std::size_t bytes, BufferUse use);
  bool add_slab(std::size_t bytes, BufferUse use);
  void free_retired(std::uint64_t below_ticket);
  void add_free(std::uint64_t start, std::size_t bytes);
  void remove_free(std::uint64_t start, BufferUse use);
  void release_empty_slabs(std::size_t spare_bytes);
  std::size_t block_bytes(std::size_t requested) const;
  std::set<SizeAndStart>& by_size(BufferUse use) { return free_by_size_[static_cast<std::size_t>(use)]; }

  Context& context_;
  SlabSource& source_;
  std::size_t max_slab_bytes_;
  std::atomic<std::size_t> limit_bytes_ = ~std::size_t{0} >> 1;
  std::atomic<std::size_t> used_bytes_ = 0;
  std::mutex mutex_;  // Guards the rest.
  std::size_t slab_bytes_ = 0;
  std::map<std::uint64_t, Slab> slabs_;
  std::map<std::uint64_t, std::size_t> free_by_start_;
  std::array<std::set<SizeAndStart>, 2> free_by_size_;
  std::deque<Retired> retired_;
};

}  // namespace tiercel::gpu
