#include "gpu/runtime/background_work.h"

#include <atomic>
#include <cstdlib>
#include <shared_mutex>

#include "common/system.h"

namespace tiercel::gpu {
namespace {

struct ExitGate {
  std::shared_mutex running;
  std::atomic<bool> exiting = false;
  std::int64_t process = process_id();
};

ExitGate& exit_gate() {
  static ExitGate& gate = *new ExitGate;
  return gate;
}

void run_task(const std::function<void()>& task) {
  const std::shared_lock running(exit_gate().running);
  try {
    if (!exit_gate().exiting) task();
  } catch (const std::exception&) {
    // Whoever needs the result does the work again, and meets the failure itself.
  }
}

}  // namespace

void finish_background_work_at_exit() {
  exit_gate();
  std::atexit([] {
    if (exit_gate().process != process_id()) return;  // The child of a fork has none of the threads.
    exit_gate().exiting = true;
    const std::scoped_lock finished(exit_gate().running);
  });
}

BackgroundWork::~BackgroundWork() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void BackgroundWork::submit(std::function<void()> task) {
  static std::once_flag once;
  std::call_once(once, finish_background_work_at_exit);
  const std::scoped_lock lock(mutex_);
  if (tasks_.size() >= idle_threads_ && threads_.size() < max_threads_) threads_.emplace_back([this] { work(); });
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void BackgroundWork::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    ++idle_threads_;
    wake_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    --idle_threads_;
    if (stopping_) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    run_task(task);
  }
}

}  // namespace tiercel::gpu
