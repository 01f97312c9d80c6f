// Lets a statement be cancelled inside work that knows nothing of statements, such as building an index. While a scope
// lasts, every Scheduler::parallel_for() that its thread calls looks at the flag before each task.
#pragma once

#include <atomic>

namespace tiercel {

class InterruptScope {
 public:
  // The flag outlives the scope. Scopes nest.
  explicit InterruptScope(const std::atomic<bool>& interrupted);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  // Of this thread's innermost scope. Without one, it is never raised.
  static const std::atomic<bool>& flag();

 private:
  const std::atomic<bool>& outer_flag_;
};

// Throws kInterrupted.
void throw_if_interrupted(const std::atomic<bool>& interrupted);

}  // namespace tiercel
