// Races on purpose. ThreadSanitizer must report it, or the scheduler's annotations hide real races too.
#include <atomic>
#include <cstdio>
#include <thread>

#include "common/scheduler.h"
#include "common/system.h"

int main() {
  if (tiercel::available_cpu_count() < 2) return std::puts("needs two processors");
  std::atomic<std::size_t> turn = 0;  // Relaxed, so that it orders the writes in time but not for the sanitizer.
  volatile std::size_t unguarded = 0;
  tiercel::Scheduler(2).parallel_for(2, [&](std::size_t task, std::size_t /*worker*/) {
    while (turn.load(std::memory_order_relaxed) < task) std::this_thread::yield();
    unguarded = task;
    turn.fetch_add(1, std::memory_order_relaxed);
    while (turn.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
  });
}
