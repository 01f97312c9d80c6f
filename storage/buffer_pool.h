// Keeps segments that are in files in memory too, and drops those that nobody has pinned when the memory pool runs
// short. One serves all the files of a database, and any number of threads.
//
// A segment starts on probation, and is protected once it is used again. Probation is emptied first, so one scan of a
// large table does not push out what other queries keep using. Of segments that were written and never read, only the
// latest few stay, so that a bulk load takes little memory.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "common/memory_pool.h"

namespace tiercel {

class Extent;
class Segment;
class StoredSegment;

// The place of one segment in memory. The segment stays until the frame is admitted to a pool and evicted.
class BufferFrame {
 public:
  explicit BufferFrame(std::shared_ptr<const Segment> segment) : segment_(std::move(segment)) {}

  // Null if it is not in memory. It takes no lock but the frame's own.
  std::shared_ptr<const Segment> try_pin();
  // The same, but it does not count as a use.
  std::shared_ptr<const Segment> peek();

 private:
  friend class BufferPool;
  enum class Queue : std::uint8_t { kWritten, kProbation, kProtected, kNone };

  std::mutex mutex_;
  std::shared_ptr<const Segment> segment_;  // Guarded by mutex_. It is pinned if it has another owner.
  bool used_ = false;                       // Guarded by mutex_: since it joined its queue.
  // The rest is guarded by the pool's mutex, which is taken first.
  Queue queue_ = Queue::kNone;
  std::list<BufferFrame*>::iterator position_;
  std::size_t size_bytes_ = 0;
  std::uint64_t evicted_at_ = 0;
};

class BufferPool {
 public:
  explicit BufferPool(MemoryPool& memory);
  ~BufferPool();

  // The frame's segment has just been written, so it may be evicted from now on.
  void admit_written(BufferFrame& frame);
  // Fills a frame that is empty.
  void admit_read(BufferFrame& frame, std::shared_ptr<const Segment> segment);

  // The live segment whose outline this is. If there is none, `candidate` becomes it. Metadata that is read again
  // thereby finds what is in memory.
  std::shared_ptr<const StoredSegment> share(const Extent& outline,
                                             const std::shared_ptr<const StoredSegment>& candidate);
  // For the destructor of a segment that is in a file.
  void forget(const Extent& outline, BufferFrame& frame) noexcept;

  std::size_t cached_bytes() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tiercel
