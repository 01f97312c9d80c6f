// Threads for work that no statement waits for: opening the device, compiling and uploading. They are apart from the
// scheduler, whose tasks never block, and start only when there is work.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tiercel::gpu {

class BackgroundWork {
 public:
  explicit BackgroundWork(std::size_t max_threads) : max_threads_(max_threads) {}
  // Waits for the tasks that have begun, and drops the rest.
  ~BackgroundWork();

  // A task reports its own failures: what it throws is dropped.
  void submit(std::function<void()> task);

 private:
  void work();

  std::size_t max_threads_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  std::size_t idle_threads_ = 0;
  bool stopping_ = false;
};

// A process may exit with a database open, and CUDA's libraries must not be torn down under a task. This has exit()
// wait for the running ones before it destroys whatever has been set up so far.
void finish_background_work_at_exit();

}  // namespace tiercel::gpu
