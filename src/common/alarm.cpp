#include "common/alarm.h"

#include <system_error>

#include "common/error.h"

namespace tiercel {

Alarm::Alarm(std::atomic<bool>& flag, std::chrono::steady_clock::time_point deadline) {
  if (std::chrono::steady_clock::now() >= deadline) {
    flag = true;
    return;
  }
  try {
    thread_ = std::thread([this, &flag, deadline] {
      std::unique_lock lock(mutex_);
      if (!changed_.wait_until(lock, deadline, [this] { return is_called_off_; })) flag = true;
    });
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::kOutOfMemory, "could not start the thread that keeps time: {}", error.what());
  }
}

Alarm::~Alarm() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_called_off_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

}  // namespace tiercel
