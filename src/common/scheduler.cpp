// The only file that includes oneTBB. ThreadSanitizer cannot see inside that library, so this file is compiled without
// it and marks each hand-over of work by hand.
#include "common/scheduler.h"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "common/error.h"
#include "common/interruption.h"
#include "common/system.h"

#ifdef TIERCEL_ANNOTATE_HAND_OVERS
#include <sanitizer/tsan_interface.h>
#endif

namespace tiercel {
namespace {

#ifdef TIERCEL_ANNOTATE_HAND_OVERS
void mark_release(void* address) { __tsan_release(address); }
void mark_acquire(void* address) { __tsan_acquire(address); }
#else
void mark_release(void* /*address*/) {}
void mark_acquire(void* /*address*/) {}
#endif

class Job {
 public:
  Job(std::size_t task_count, Scheduler::Task run) : task_count_(task_count), run_(run) { mark_release(&next_task_); }

  void work(std::size_t worker) noexcept {
    mark_acquire(&next_task_);
    try {
      for (std::size_t task = claim(); task < task_count_; task = claim()) run_(task, worker);
    } catch (...) {
      next_task_.store(task_count_, std::memory_order_relaxed);
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    mark_release(&failed_);
  }

  void finish() {
    mark_acquire(&failed_);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::size_t claim() { return next_task_.fetch_add(1, std::memory_order_relaxed); }

  std::size_t task_count_;
  Scheduler::Task run_;
  std::atomic<std::size_t> next_task_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

struct Scheduler::State {
  // More slots than processors would only make oneTBB print a warning.
  explicit State(std::size_t thread_count) : arena(static_cast<int>(std::min(thread_count, available_cpu_count()))) {}

  tbb::task_arena arena;
  std::int64_t owner_process = process_id();
};

Scheduler::Scheduler(std::size_t thread_count)
    : thread_count_(thread_count), state_(std::make_unique<State>(thread_count)) {}

Scheduler::~Scheduler() = default;

void Scheduler::parallel_for(std::size_t task_count, Task run) {
  const std::atomic<bool>& interrupted = InterruptScope::flag();
  const auto run_unless_interrupted = [&](std::size_t task, std::size_t worker) {
    const InterruptScope scope(interrupted);
    throw_if_interrupted(interrupted);
    run(task, worker);
  };
  const std::size_t worker_count = std::min(thread_count_, task_count);
  if (worker_count <= 1) {
    for (std::size_t task = 0; task < task_count; ++task) run_unless_interrupted(task, 0);
    return;
  }
  if (process_id() != state_->owner_process) {
    throw Error(ErrorCode::kUnsupported, "a database cannot be used across fork()").hint("open it again in the child");
  }
  Job job(task_count, run_unless_interrupted);
  state_->arena.execute([&] {
    // While it waits, this thread must not pick up another connection's job.
    tbb::this_task_arena::isolate([&] {
      tbb::task_group group;
      for (std::size_t worker = 1; worker < worker_count; ++worker) group.run([&job, worker] { job.work(worker); });
      job.work(0);
      group.wait();
    });
  });
  job.finish();
}

}  // namespace tiercel
