#pragma once

#include "common/scheduler.h"

namespace tiercel {

// Runs run(task) for each task, on the calling thread alone if there is no scheduler.
template <typename Run>
void run_tasks(Scheduler* scheduler, std::size_t task_count, const Run& run) {
  if (scheduler != nullptr && task_count > 1) {
    scheduler->parallel_for(task_count, [&](std::size_t task, std::size_t) { run(task); });
  } else {
    for (std::size_t task = 0; task < task_count; ++task) run(task);
  }
}

}  // namespace tiercel
