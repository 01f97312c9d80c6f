#include "catalog/merge_gate.h"

#include <algorithm>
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

void MergeGate::idle(const Transaction& holder, SnapshotPtr seen, OutcomePtr merge_under_way) {
  const std::scoped_lock lock(mutex_);
  idle_holders_[&holder] = {std::move(seen), std::move(merge_under_way)};
}

void MergeGate::wake(const Transaction& holder, const std::atomic<bool>& interrupted) {
  std::unique_lock lock(mutex_);
  idle_holders_.erase(&holder);
  wait_until(lock, interrupted, [&] { return !outcome_; });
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

void MergeGate::release(const Transaction& holder) noexcept {
  const std::scoped_lock lock(mutex_);
  idle_holders_.erase(&holder);
  if (--holder_count_ == 0 && is_closed_) changed_.notify_all();
}

RowId MergeGate::first_unseen_row(EntryId table) const {
  RowId first = 0;
  const auto pass = [&](const SnapshotPtr& snapshot) {
    if (snapshot && snapshot->find(table)) first = std::max(first, snapshot->table(table)->next_row_id());
  };
  for (const auto& [transaction, holder] : idle_holders_) {
    pass(holder.seen);
    if (holder.merge_under_way) pass(holder.merge_under_way->merged);
  }
  return first;
}

std::optional<RowId> MergeGate::try_close(EntryId table, const std::atomic<bool>& interrupted) {
  auto outcome = std::make_shared<Outcome>();
  std::unique_lock lock(mutex_);
  wait_until(lock, interrupted, [&] { return !is_closed_; });
  is_closed_ = true;
  if (Clock::now() >= next_wait_ && !changed_.wait_for(lock, kLongestWait, [&] { return holder_count_ == 0; })) {
    next_wait_ = Clock::now() + kPauseAfterWaitingInVain;
  }
  if (holder_count_ != idle_holders_.size()) {
    admit_waiters();
    return std::nullopt;
  }
  outcome_ = std::move(outcome);
  return first_unseen_row(table);
}

void MergeGate::open(SnapshotPtr merged) noexcept {
  const std::scoped_lock lock(mutex_);
  *std::exchange(outcome_, nullptr) = {std::move(merged)};
  admit_waiters();
}

void MergeGate::admit_waiters() noexcept {
  is_closed_ = false;
  holder_count_ += std::exchange(waiter_count_, 0);
  ++opening_count_;
  changed_.notify_all();
}

}  // namespace tiercel
