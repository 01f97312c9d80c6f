// An array that belongs to a table but is not a column: in memory, in one extent, or both. It is read when it is first
// wanted and then stays, so using it takes no pin. Threads share it.
#pragma once

#include <atomic>
#include <mutex>

#include "common/function_ref.h"
#include "common/memory_pool.h"
#include "storage/record.h"

namespace tiercel {

class StoredBuffer {
 public:
  // One of these is called before it is shared.
  void fill(Buffer contents);
  void load(RecordReader& reader) { extent_ = reader.read_extent(); }

  // decode(reader) makes the contents from what `encode` wrote.
  template <typename T, typename Decode>
  const T* get(const Decode& decode) const {
    const std::byte* data = data_.load(std::memory_order_acquire);
    return reinterpret_cast<const T*>(data != nullptr ? data : read(decode));
  }

  bool is_written() const;
  // Does nothing if it is written already.
  void write_to(ExtentStore& file, FunctionRef<void(RecordWriter&)> encode) const;
  void save(RecordWriter& writer) const;

 private:
  const std::byte* read(FunctionRef<Buffer(RecordReader&)> decode) const;

  mutable std::atomic<const std::byte*> data_ = nullptr;  // Of contents_, once they are there.
  mutable std::mutex mutex_;
  mutable Buffer contents_;   // Guarded by mutex_.
  mutable ExtentPtr extent_;  // Guarded by mutex_.
};

}  // namespace tiercel
