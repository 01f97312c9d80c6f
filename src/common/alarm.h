// Raises a flag at a deadline, unless it is destroyed first. Its thread lasts only as long as it does.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace tiercel {

class Alarm {
 public:
  // A deadline that has passed raises the flag at once.
  Alarm(std::atomic<bool>& flag, std::chrono::steady_clock::time_point deadline);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_called_off_ = false;  // Guarded by mutex_.
  std::thread thread_;
};

}  // namespace tiercel
