// One trivially copyable element for each group, in memory from the pool.
#pragma once

#include <algorithm>
#include <cstring>

#include "common/memory_pool.h"

namespace tiercel {

template <typename T>
class GroupArray {
 public:
  explicit GroupArray(MemoryPool& pool) : pool_(&pool) {}

  T* data() const { return buffer_.as<T>(); }
  std::size_t size() const { return size_; }

  // Keeps the elements that stay. New ones are uninitialised.
  void resize(std::size_t size) {
    if (size * sizeof(T) > buffer_.size()) {
      Buffer larger = pool_->allocate(std::max(size * sizeof(T), 2 * buffer_.size()));
      if (size_ != 0) std::memcpy(larger.data(), buffer_.data(), size_ * sizeof(T));
      buffer_ = std::move(larger);
    }
    size_ = size;
  }

  void resize(std::size_t size, const T& initial) {
    const std::size_t kept = std::min(size_, size);
    resize(size);
    std::fill(data() + kept, data() + size, initial);
  }

  void resize_zeroed(std::size_t size) {
    const std::size_t kept = size_;
    resize(size);
    if (size > kept) std::memset(static_cast<void*>(data() + kept), 0, (size - kept) * sizeof(T));
  }

 private:
  MemoryPool* pool_;
  Buffer buffer_;
  std::size_t size_ = 0;
};

}  // namespace tiercel
