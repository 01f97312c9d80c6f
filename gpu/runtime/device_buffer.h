// Memory of the device, and pinned memory of the host, owned until destruction.
//
// A buffer may be destroyed while queued work still uses it: its bytes are given out again only once every stream has
// finished what was queued before. It starts on a 256-byte boundary, holds arbitrary bytes, and has no padding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace tiercel::gpu {

using DeviceAddress = std::uint64_t;

// For the arguments of a kernel. The host never follows the pointer.
template <typename T>
T* device_pointer(DeviceAddress address) {
  return reinterpret_cast<T*>(address);
}

class BlockPool;

// What the two kinds of buffer share.
class PooledBlock {
 public:
  PooledBlock() = default;
  PooledBlock(BlockPool* pool, std::uint64_t start, std::size_t size) : pool_(pool), start_(start), size_(size) {}
  PooledBlock(PooledBlock&& other) noexcept { swap(other); }
  PooledBlock& operator=(PooledBlock other) noexcept {
    swap(other);
    return *this;
  }
  ~PooledBlock();

  std::uint64_t start() const { return start_; }
  std::size_t size() const { return size_; }

 private:
  void swap(PooledBlock& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(start_, other.start_);
    std::swap(size_, other.size_);
  }

  BlockPool* pool_ = nullptr;
  std::uint64_t start_ = 0;
  std::size_t size_ = 0;
};

class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(PooledBlock block) : block_(std::move(block)) {}

  DeviceAddress address() const { return block_.start(); }
  std::size_t size() const { return block_.size(); }
  template <typename T>
  T* as() const {
    return device_pointer<T>(address());
  }

 private:
  PooledBlock block_;
};

class PinnedBuffer {
 public:
  PinnedBuffer() = default;
  explicit PinnedBuffer(PooledBlock block) : block_(std::move(block)) {}

  std::byte* data() const { return as<std::byte>(); }
  std::size_t size() const { return block_.size(); }
  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(block_.start());
  }

 private:
  PooledBlock block_;
};

}  // namespace tiercel::gpu
