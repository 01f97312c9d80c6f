#include "storage/buffer_pool.h"

#include <array>
#include <unordered_map>

#include "storage/segment.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxWrittenBytes = std::size_t{32} << 20;
// Protected segments are evicted only while less than one part in this many is on probation.
constexpr std::size_t kProbationShare = 10;

}  // namespace

SegmentPtr BufferFrame::try_pin() {
  const std::scoped_lock lock(mutex_);
  used_ = true;
  return segment_;
}

SegmentPtr BufferFrame::peek() {
  const std::scoped_lock lock(mutex_);
  return segment_;
}

class BufferPool::State final : public MemoryReclaimer {
 public:
  using Queue = BufferFrame::Queue;

  explicit State(MemoryPool& memory) : memory_(memory) { memory.set_reclaimer(this); }
  State(const State&) = delete;
  ~State() override { memory_.set_reclaimer(nullptr); }

  void admit_written(BufferFrame& frame) {
    const std::scoped_lock lock(mutex_);
    enqueue(frame, Queue::kWritten, nullptr);
    while (list(Queue::kWritten).size_bytes > kMaxWrittenBytes) visit_oldest(Queue::kWritten);
  }

  // A segment that is back before the pool has turned over once has shown that it is used again. With a shorter
  // memory, a set of segments that fits the pool could go round probation forever, beside protected ones in no use.
  void admit_read(BufferFrame& frame, SegmentPtr segment) {
    const std::scoped_lock lock(mutex_);
    const bool is_back_soon = frame.evicted_at_ != 0 && evicted_bytes_ - frame.evicted_at_ < total_bytes();
    enqueue(frame, is_back_soon ? Queue::kProtected : Queue::kProbation, std::move(segment));
  }

  std::shared_ptr<const StoredSegment> share(const Extent& outline,
                                             const std::shared_ptr<const StoredSegment>& candidate) {
    const std::scoped_lock lock(mutex_);
    std::weak_ptr<const StoredSegment>& known = segments_[&outline];
    if (auto live = known.lock()) return live;
    known = candidate;
    return candidate;
  }

  void forget(const Extent& outline, BufferFrame& frame) noexcept {
    const std::scoped_lock lock(mutex_);
    const auto known = segments_.find(&outline);
    if (known != segments_.end() && known->second.expired()) segments_.erase(known);
    if (frame.queue_ != Queue::kNone) dequeue(frame);
  }

  bool reclaim(std::size_t bytes) noexcept override {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t start = evicted_bytes_;
    // Goes `rounds` times through a queue, until enough is evicted or the queue is down to `floor_bytes`.
    const auto sweep = [&](Queue queue, std::size_t rounds, std::size_t floor_bytes) {
      for (std::size_t visits = rounds * list(queue).frames.size(); visits != 0; --visits) {
        if (evicted_bytes_ - start >= bytes || list(queue).size_bytes <= floor_bytes) break;
        visit_oldest(queue);
      }
    };
    sweep(Queue::kWritten, 1, 0);
    sweep(Queue::kProbation, 1, total_bytes() / kProbationShare);
    sweep(Queue::kProtected, 2, 0);
    sweep(Queue::kProbation, 1, 0);
    sweep(Queue::kProtected, 2, 0);
    return evicted_bytes_ != start;
  }

  std::size_t cached_bytes() const override {
    const std::scoped_lock lock(mutex_);
    return total_bytes();
  }

 private:
  struct FrameList {
    std::list<BufferFrame*> frames;  // Oldest first.
    std::size_t size_bytes = 0;
  };

  // The caller of each of these holds mutex_.
  FrameList& list(Queue queue) { return lists_[static_cast<std::size_t>(queue)]; }
  std::size_t total_bytes() const { return lists_[0].size_bytes + lists_[1].size_bytes + lists_[2].size_bytes; }

  // With a null segment, the frame has its own.
  void enqueue(BufferFrame& frame, Queue queue, SegmentPtr segment) {
    FrameList& target = list(queue);
    frame.position_ = target.frames.insert(target.frames.end(), &frame);
    frame.queue_ = queue;
    const std::scoped_lock lock(frame.mutex_);
    if (segment) frame.segment_ = std::move(segment);
    frame.used_ = false;
    frame.size_bytes_ = frame.segment_->bytes().size();
    target.size_bytes += frame.size_bytes_;
  }

  void dequeue(BufferFrame& frame) {
    FrameList& source = list(std::exchange(frame.queue_, Queue::kNone));
    source.frames.erase(frame.position_);
    source.size_bytes -= frame.size_bytes_;
  }

  void requeue(BufferFrame& frame, Queue queue) {
    FrameList& source = list(std::exchange(frame.queue_, queue));
    FrameList& target = list(queue);
    target.frames.splice(target.frames.end(), source.frames, frame.position_);
    source.size_bytes -= frame.size_bytes_;
    target.size_bytes += frame.size_bytes_;
  }

  // Evicts the oldest frame of a queue, or gives it another chance if it is pinned or has been used.
  void visit_oldest(Queue queue) {
    BufferFrame& frame = *list(queue).frames.front();
    const std::scoped_lock lock(frame.mutex_);
    if (std::exchange(frame.used_, false)) return requeue(frame, Queue::kProtected);
    if (frame.segment_.use_count() > 1) return requeue(frame, std::max(queue, Queue::kProbation));
    dequeue(frame);
    frame.segment_ = nullptr;
    evicted_bytes_ += frame.size_bytes_;
    frame.evicted_at_ = queue == Queue::kWritten ? 0 : evicted_bytes_;
  }

  MemoryPool& memory_;
  mutable std::mutex mutex_;  // Guards the rest.
  std::array<FrameList, 3> lists_;
  std::uint64_t evicted_bytes_ = 0;  // Ever. It serves as a clock.
  std::unordered_map<const Extent*, std::weak_ptr<const StoredSegment>> segments_;
};

BufferPool::BufferPool(MemoryPool& memory) : state_(std::make_unique<State>(memory)) {}
BufferPool::~BufferPool() = default;

void BufferPool::admit_written(BufferFrame& frame) { state_->admit_written(frame); }
void BufferPool::admit_read(BufferFrame& frame, SegmentPtr segment) { state_->admit_read(frame, std::move(segment)); }

std::shared_ptr<const StoredSegment> BufferPool::share(const Extent& outline,
                                                       const std::shared_ptr<const StoredSegment>& candidate) {
  return state_->share(outline, candidate);
}

void BufferPool::forget(const Extent& outline, BufferFrame& frame) noexcept { state_->forget(outline, frame); }
std::size_t BufferPool::cached_bytes() const { return state_->cached_bytes(); }

}  // namespace tiercel
