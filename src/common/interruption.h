// Lets a statement be cancelled inside work that knows nothing of statements, such as building an index. While a scope
// lasts, its flag is looked at before each task of a Scheduler::parallel_for(), whose workers inherit the scope, by
// check_stack_space(), and whenever an arena starts a block.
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

// These throw kInterrupted.
[[noreturn]] void throw_interrupted();
inline void throw_if_interrupted(const std::atomic<bool>& interrupted = InterruptScope::flag()) {
  if (interrupted.load(std::memory_order_relaxed)) throw_interrupted();
}

}  // namespace tiercel
