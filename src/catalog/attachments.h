// The stores that a database has open, by name. All of its connections share them, and any thread may call it.
#pragma once

#include <functional>
#include <mutex>

#include "catalog/store.h"
#include "storage/buffer_pool.h"

namespace tiercel {

inline constexpr std::string_view kTemporaryDatabase = "temp";

// What ATTACH does when the name is taken.
enum class IfAttached : std::uint8_t { kFail, kSkip, kReplace };

class Attachments {
 public:
  // Opens the first store, which is every connection's default and cannot be detached.
  // `before_close` is called before any store closes, to end work that reads it outside a transaction.
  Attachments(const StoreOptions& first, MemoryPool& memory, std::function<void()> before_close = [] {});

  // An empty name stands for the file's stem, or "memory". Changes nothing if it throws.
  void attach(std::string name, const StoreOptions& options, IfAttached if_attached = IfAttached::kFail);
  // The store closes when the last transaction or result that uses it ends.
  void detach(std::string_view name, bool if_exists);
  // A store in memory that has no place among the others.
  std::shared_ptr<Store> make_temporary_store();

  // Null if there is none.
  std::shared_ptr<Store> find(std::string_view name) const;
  std::vector<std::shared_ptr<Store>> stores() const;
  // Grows with each ATTACH and DETACH.
  std::uint64_t version() const { return version_.load(std::memory_order_acquire); }

 private:
  std::shared_ptr<Store> open_store(std::string name, const StoreOptions& options);

  MemoryPool& memory_;
  std::function<void()> before_close_;
  BufferPool buffers_;
  std::mutex attach_mutex_;  // Held while a file opens, which readers of stores_ must not wait for.
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Store>> stores_;  // Guarded by mutex_.
  std::atomic<std::uint64_t> version_ = 0;
};

}  // namespace tiercel
