// Keeps the merges of sorted tables apart from the transactions that they could harm. Any thread may use it.
//
// A merge gives rows new ids, so a transaction with an older snapshot could no longer change them. Whatever may still
// write therefore *holds* the gate. No merge runs beside a holder that has begun to write, and beside one that is
// *idle*, a merge moves only rows that this cannot see. Writers that come meanwhile wait for the merge. Readers do not:
// one that goes on to write moves to the merge's outcome, which has the same rows as its snapshot.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>

#include "catalog/snapshot.h"

namespace tiercel {

class Transaction;

class MergeGate {
 public:
  struct Outcome {
    SnapshotPtr merged;  // Null if the merge came to nothing.
  };
  using OutcomePtr = std::shared_ptr<const Outcome>;

  // It never waits. Returns the outcome of the merge that is under way, if one is, which can be read after wake().
  OutcomePtr hold();
  // Says that a holder only reads for now, and what.
  void idle(const Transaction& holder, SnapshotPtr seen, OutcomePtr merge_under_way);
  // Ends that, and waits for the merge that is under way.
  void wake(const Transaction& holder, const std::atomic<bool>& interrupted);
  // Holds it once no merge is under way or about to be.
  void hold_when_open(const std::atomic<bool>& interrupted);
  void release(const Transaction& holder) noexcept;

  // Begins a merge, unless writers go on for more than a moment. Returns the table's first row that it may move.
  std::optional<RowId> try_close(EntryId table, const std::atomic<bool>& interrupted);
  // Ends it.
  void open(SnapshotPtr merged) noexcept;

 private:
  struct IdleHolder {
    SnapshotPtr seen;
    OutcomePtr merge_under_way;  // When it began.
  };

  RowId first_unseen_row(EntryId table) const;
  void wait_until(std::unique_lock<std::mutex>& lock, const std::atomic<bool>& interrupted, FunctionRef<bool()> holds);
  void admit_waiters() noexcept;

  std::mutex mutex_;  // Guards all the rest.
  std::condition_variable changed_;
  std::size_t holder_count_ = 0;
  std::map<const Transaction*, IdleHolder> idle_holders_;
  std::size_t waiter_count_ = 0;  // They become holders at the next opening, so merges in a row cannot starve them.
  std::uint64_t opening_count_ = 0;
  bool is_closed_ = false;
  std::shared_ptr<Outcome> outcome_;  // Set while a merge is under way.
  std::chrono::steady_clock::time_point next_wait_;
};

}  // namespace tiercel
