// A bump allocator for one thread. reset() keeps the blocks, so a loop that resets for each batch works in the same
// cache lines every time. Nothing allocated here has its destructor run.
#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "common/memory_pool.h"

namespace tiercel {

class Arena {
 public:
  explicit Arena(MemoryPool& pool) : pool_(&pool) {}
  Arena(Arena&& other) noexcept;
  Arena& operator=(Arena&& other) noexcept;
  ~Arena();

  // Uninitialised, aligned and padded as kSimdPadding says.
  template <typename T>
  T* allocate(std::size_t count) {
    const std::size_t bytes = (count * sizeof(T) + 2 * kSimdPadding - 1) & ~(kSimdPadding - 1);
    if (bytes > static_cast<std::size_t>(end_ - next_)) [[unlikely]] {
      advance(bytes);
    }
    return reinterpret_cast<T*>(std::exchange(next_, next_ + bytes));
  }

  template <typename T>
  T* allocate_zeroed(std::size_t count) {
    T* result = allocate<T>(count);
    std::memset(static_cast<void*>(result), 0, count * sizeof(T));
    return result;
  }

  // Tightly packed bytes, for text. Reading kSimdPadding bytes past them is safe; writing is not.
  char* allocate_text(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(text_end_ - text_next_)) [[unlikely]] {
      return refill_text(bytes);
    }
    return std::exchange(text_next_, text_next_ + bytes);
  }

  // Invalidates everything allocated so far.
  void reset();

  MemoryPool& pool() const { return *pool_; }
  std::size_t reserved_bytes() const { return reserved_bytes_; }

 private:
  void advance(std::size_t bytes);
  char* refill_text(std::size_t bytes);

  MemoryPool* pool_;
  std::vector<Buffer> blocks_;
  std::size_t blocks_in_use_ = 0;
  std::size_t reserved_bytes_ = 0;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  char* text_next_ = nullptr;
  char* text_end_ = nullptr;
};

}  // namespace tiercel
