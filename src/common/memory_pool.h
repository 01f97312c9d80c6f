// A database's memory: one budget, and huge pages that are reused so that a query does not pay for page faults again.
//
// Any thread may allocate and free. The pool must outlive its buffers; whatever can outlive the database, such as
// an exported result, holds a shared_ptr to it.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace tiercel {

// Every allocation starts on this boundary and has this many spare bytes after it, so that a kernel may load or
// store one whole SIMD register that starts inside it.
inline constexpr std::size_t kSimdPadding = 64;

class MemoryPool;

// Bytes owned until destruction.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept
      : pool_(other.pool_), data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

 private:
  friend class MemoryPool;
  Buffer(MemoryPool* pool, std::byte* data, std::size_t size) : pool_(pool), data_(data), size_(size) {}

  MemoryPool* pool_ = nullptr;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

// A cache whose buffers come from a pool. Any thread that allocates may call it, so it never allocates under its locks.
class MemoryReclaimer {
 public:
  virtual ~MemoryReclaimer() = default;
  // Frees about this much, or all that it can. Returns false if it freed nothing.
  virtual bool reclaim(std::size_t bytes) noexcept = 0;
  virtual std::size_t cached_bytes() const = 0;
};

class MemoryPool {
 public:
  MemoryPool();
  ~MemoryPool();

  // Uninitialised bytes. Throws kOutOfMemory past the limit.
  Buffer allocate(std::size_t bytes);
  Buffer allocate_zeroed(std::size_t bytes);

  void set_limit_bytes(std::size_t bytes);
  std::size_t limit_bytes() const;
  std::size_t used_bytes() const;
  // What is left under the limit, if the reclaimer gave up all that it holds.
  std::size_t available_bytes() const;

  // It is asked before an allocation is refused, and when the limit falls. Null removes it, and waits for its calls.
  void set_reclaimer(MemoryReclaimer* reclaimer);

  // For tests: of the allocations from now on, the n-th throws kOutOfMemory, counting from 1. With 0, none does.
  void fail_allocation(std::size_t n);
  // Whether that allocation is still to come.
  bool has_pending_failure() const;

  // Hands free pages back to the system, keeping a reserve for the next statement.
  void trim();

 private:
  friend class Buffer;
  void release(std::byte* data, std::size_t bytes) noexcept;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tiercel
