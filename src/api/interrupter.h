// What other threads can do to a connection's statements, without a lock: cancel them, and read their progress.
//
// Each statement takes a flag that nobody holds, and keeps it for as long as it runs or streams. An interruption raises
// them all, so it reaches no later statement. The list of flags only grows, so a reader meets no dangling pointer.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <optional>

#include "common/function_ref.h"
#include "execution/progress_meter.h"

namespace tiercel {

// It is raised when its statement should stop.
class StatementFlag : public std::atomic<bool> {
 public:
  StatementFlag() : std::atomic<bool>(false) {}

  // Starts the clock and the meter. A limit of zero or less is none.
  void begin(std::chrono::milliseconds time_limit);
  // A long text may nest deeper than a small stack allows, so its work moves to a large one.
  void note_text(std::size_t size_bytes) { is_long_ = size_bytes > 1024; }
  // Runs a stretch of the statement's work inside an InterruptScope, and raises the flag if time runs out meanwhile.
  void watch(FunctionRef<void()> work);
  // Says whether time or the user stopped the statement.
  [[noreturn]] void throw_stopped() const;

  ProgressMeter& progress() { return progress_; }

 private:
  void watch_here(FunctionRef<void()> work);

  bool is_long_ = false;
  std::chrono::milliseconds time_limit_{};
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  ProgressMeter progress_;
};

using InterruptFlag = std::shared_ptr<StatementFlag>;

class Interrupter {
 public:
  // For a statement that starts now. One thread at a time calls it.
  InterruptFlag lowered_flag(std::chrono::milliseconds time_limit);
  // Safe from any thread and from a signal handler.
  void interrupt() noexcept;
  // Of the latest statement, or null if that has ended. Safe from any thread.
  const ProgressMeter* progress() const noexcept;

 private:
  struct Slot {
    bool is_held() const { return flag.use_count() > 1; }

    const InterruptFlag flag;
    const Slot* const older;
  };

  std::deque<Slot> slots_;
  std::atomic<const Slot*> newest_ = nullptr;
  std::atomic<const Slot*> last_taken_ = nullptr;
};

}  // namespace tiercel
