#include "catalog/merge_gate.h"

#include <utility>

#include "common/interruption.h"

namespace tiercel {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

// A holder may be a long transaction, even one of the merge's own thread, so waiting for holders is brief and rare.
constexpr milliseconds kLongestWait{50};
constexpr milliseconds kPauseAfterWaitingInVain{1000};
constexpr milliseconds kInterruptCheckPeriod{5};

}  // namespace

void MergeGate::wait_until(std::unique_lock<std::mutex>& lock, const std::atomic<bool>& interrupted,
                           FunctionRef<bool()> holds) {
  while (!holds()) {
    throw_if_interrupted(interrupted);
    changed_.wait_for(lock, kInterruptCheckPeriod);
  }
}

MergeGate::OutcomePtr MergeGate::hold() {
  const std::scoped_lock lock(mutex_);
  ++holder_count_;
  return outcome_;
}

void MergeGate::await(const Outcome& outcome, const std::atomic<bool>& interrupted) {
  std::unique_lock lock(mutex_);
  wait_until(lock, interrupted, [&] { return outcome.is_known; });
}

void MergeGate::hold_when_open(const std::atomic<bool>& interrupted) {
  std::unique_lock lock(mutex_);
  if (!is_closed_) {
    ++holder_count_;
    return;
  }
  ++waiter_count_;
  try {
    wait_until(lock, interrupted, [&, seen = opening_count_] { return opening_count_ != seen; });
  } catch (...) {
    --waiter_count_;
    throw;
  }
}

void MergeGate::release() noexcept {
  const std::scoped_lock lock(mutex_);
  if (--holder_count_ == 0 && is_closed_) changed_.notify_all();
}

bool MergeGate::try_close(const std::atomic<bool>& interrupted) {
  auto outcome = std::make_shared<Outcome>();
  std::unique_lock lock(mutex_);
  wait_until(lock, interrupted, [&] { return !is_closed_; });
  if (holder_count_ != 0 && Clock::now() < next_wait_) return false;
  is_closed_ = true;
  if (!changed_.wait_for(lock, kLongestWait, [&] { return holder_count_ == 0; })) {
    next_wait_ = Clock::now() + kPauseAfterWaitingInVain;
    admit_waiters();
    return false;
  }
  outcome_ = std::move(outcome);
  return true;
}

void MergeGate::open(SnapshotPtr merged) noexcept {
  const std::scoped_lock lock(mutex_);
  *std::exchange(outcome_, nullptr) = {true, std::move(merged)};
  admit_waiters();
}

void MergeGate::admit_waiters() noexcept {
  is_closed_ = false;
  holder_count_ += std::exchange(waiter_count_, 0);
  ++opening_count_;
  changed_.notify_all();
}

}  // namespace tiercel
