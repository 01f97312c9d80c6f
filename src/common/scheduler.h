// A database's threads. The calling thread always works and can finish any job alone, so no task may wait for another.
#pragma once

#include <cstddef>
#include <memory>

#include "common/function_ref.h"

namespace tiercel {

class Scheduler {
 public:
  using Task = FunctionRef<void(std::size_t task, std::size_t worker)>;

  explicit Scheduler(std::size_t thread_count);
  ~Scheduler();

  std::size_t thread_count() const { return thread_count_; }

  // Runs run(task, worker) for each task in [0, task_count), claimed in ascending order, and returns when all are done.
  // `worker` is below min(thread_count(), task_count), and two tasks of one call never run at once with the same
  // one. A single task wakes no other thread. The first exception stops further tasks and is rethrown here.
  void parallel_for(std::size_t task_count, Task run);

 private:
  struct State;
  std::size_t thread_count_;
  std::unique_ptr<State> state_;
};

}  // namespace tiercel
