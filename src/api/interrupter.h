// Cancels a connection's current statements and no later one, without a lock.
//
// Statements share one flag until it is raised. The next statement then takes a flag that nobody holds, while the
// cancelled ones keep the raised one. Flags are never freed, so interrupt() cannot meet a dangling pointer.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

namespace tiercel {

using InterruptFlag = std::shared_ptr<const std::atomic<bool>>;

class Interrupter {
 public:
  Interrupter();

  // For a statement that starts now. One thread at a time calls it.
  InterruptFlag lowered_flag();
  // Safe from any thread and from a signal handler.
  void interrupt() noexcept { raised_by_interrupt_.load()->store(true); }

 private:
  std::vector<std::shared_ptr<std::atomic<bool>>> flags_;  // The first is the current one.
  std::atomic<std::atomic<bool>*> raised_by_interrupt_;
};

}  // namespace tiercel
