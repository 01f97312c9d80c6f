// Runs a block with a real thread for each lane, so that ThreadSanitizer sees races between them. It is told only of
// the order that a GPU promises: barriers give some, and votes and shuffles none.
#include <condition_variable>
#include <mutex>
#include <thread>

#include "tests/standin/block.h"

extern "C" {
__attribute__((weak)) void AnnotateIgnoreSyncBegin(const char* file, int line);
__attribute__((weak)) void AnnotateIgnoreSyncEnd(const char* file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char* file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char* file, int line);
__attribute__((weak)) void __tsan_acquire(void* address);
__attribute__((weak)) void __tsan_release(void* address);
}

namespace tiercel::standin {
namespace {

bool watches_races() { return __tsan_acquire != nullptr; }

struct HiddenFromSanitizer {
  HiddenFromSanitizer() {
    if (!watches_races()) return;
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  }
  ~HiddenFromSanitizer() {
    if (!watches_races()) return;
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
  }
};

// Successive barriers take turns at two addresses, or a thread that wakes late would be ordered after the next one too.
struct BarrierOrder {
  std::uint64_t turns[2];
};

struct Running {
  Block block;
  std::mutex mutex;  // Guards block.
  std::condition_variable warp_released[kMaxBlockThreads / kWarpLanes];
  BarrierOrder block_order;
  BarrierOrder warp_orders[kMaxBlockThreads / kWarpLanes];
};

struct Lane {
  Running* running;
  unsigned thread;
  const void* entry_frame;
  unsigned block_barriers;
  unsigned warp_barriers;
};
thread_local Lane lane;

std::uint64_t wait_for_others(const Arrival& arrival) {
  const HiddenFromSanitizer hidden;
  Running& running = *lane.running;
  std::condition_variable& released = running.warp_released[lane.thread / kWarpLanes];
  std::unique_lock lock(running.mutex);
  if (running.block.arrive(lane.thread, arrival)) {
    released.notify_all();
    if (arrival.meeting == Meeting::kBlockBarrier) {
      for (std::condition_variable& other : running.warp_released) other.notify_all();
    }
  }
  released.wait(lock, [&] { return running.block.is_running(lane.thread); });
  return running.block.result(lane.thread);
}

void* order_of(Meeting meeting) {
  if (!watches_races()) return nullptr;
  if (meeting == Meeting::kBlockBarrier) return &lane.running->block_order.turns[++lane.block_barriers % 2];
  if (meeting != Meeting::kWarpBarrier) return nullptr;
  return &lane.running->warp_orders[lane.thread / kWarpLanes].turns[++lane.warp_barriers % 2];
}

unsigned long meet(Meeting meeting, unsigned long value, unsigned source_lane, void* frame) {
  void* order = order_of(meeting);
  if (order != nullptr) __tsan_release(order);
  const std::uint64_t result = wait_for_others({meeting, source_lane, value, place_in_kernel(frame, lane.entry_frame)});
  if (order != nullptr) __tsan_acquire(order);
  return result;
}

void run_lane(Running& running, const BlockRun& run, unsigned thread) {
  lane = {&running, thread, __builtin_frame_address(0)};
  run.run(run.arguments);
  const HiddenFromSanitizer hidden;
  const std::scoped_lock lock(running.mutex);
  running.block.finish(thread);
}

}  // namespace

void run_on_threads(const BlockRun& run) {
  run.host.thread_index = [] { return lane.thread; };
  run.host.meet = meet;
  run.host.pause = [] { std::this_thread::yield(); };
  Running running = {Block(run.host.block_threads)};
  std::vector<std::jthread> threads;
  for (unsigned thread = 0; thread < run.host.block_threads; ++thread) {
    threads.emplace_back(run_lane, std::ref(running), std::cref(run), thread);
  }
}

}  // namespace tiercel::standin
