#include "api/interrupter.h"

#include <algorithm>

#include "common/alarm.h"
#include "common/error.h"
#include "common/interruption.h"
#include "common/stack.h"

namespace tiercel {

void StatementFlag::begin(std::chrono::milliseconds time_limit) {
  constexpr std::chrono::milliseconds kLongestLimit = std::chrono::years(100);  // The clock counts nanoseconds.
  time_limit_ = std::min(time_limit, kLongestLimit);
  deadline_.reset();
  if (time_limit.count() > 0) deadline_ = std::chrono::steady_clock::now() + time_limit_;
  is_long_ = false;
  progress_.reset();
}

void StatementFlag::watch(FunctionRef<void()> work) {
  if (!is_long_) return watch_here(work);
  run_on_large_stack([&] { watch_here(work); });
}

void StatementFlag::watch_here(FunctionRef<void()> work) {
  const InterruptScope scope(*this);
  if (!deadline_) return work();
  try {
    const Alarm alarm(*this, *deadline_);
    work();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInterrupted) throw_stopped();
    throw;
  }
}

void StatementFlag::throw_stopped() const {
  if (!deadline_ || std::chrono::steady_clock::now() < *deadline_) throw_interrupted();
  throw Error(ErrorCode::kInterrupted, "the statement exceeded the maximum execution time of {} ms",
              time_limit_.count())
      .hint("raise the limit with SET max_execution_time");
}

InterruptFlag Interrupter::lowered_flag(std::chrono::milliseconds time_limit) {
  const Slot* slot = newest_.load(std::memory_order_relaxed);
  while (slot != nullptr && slot->is_held()) slot = slot->older;
  if (slot == nullptr) {
    slots_.push_back({std::make_shared<StatementFlag>(), newest_});
    newest_ = slot = &slots_.back();
  }
  InterruptFlag flag = slot->flag;
  flag->store(false, std::memory_order_relaxed);
  flag->begin(time_limit);
  last_taken_.store(slot, std::memory_order_release);
  return flag;
}

void Interrupter::interrupt() noexcept {
  for (const Slot* slot = newest_; slot != nullptr; slot = slot->older) slot->flag->store(true);
}

const ProgressMeter* Interrupter::progress() const noexcept {
  const Slot* slot = last_taken_;
  return slot != nullptr && slot->is_held() ? &slot->flag->progress() : nullptr;
}

}  // namespace tiercel
