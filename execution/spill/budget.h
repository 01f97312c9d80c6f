// How operators learn when to spill, and how much memory they may use once they do. docs/memory.md has the reasons.
//
// An operator claims the memory that its rows will need at their peak. A claim is granted while it is at most a few
// times what all claims of the database leave free, so competing operators and queries end up with equal shares and a
// small one always finds room. Nothing waits, and nothing granted is taken back: an operator that is refused needs only
// worker_bytes() for each thread from then on.
#pragma once

#include <mutex>

#include "common/temp_file.h"
#include "execution/operator.h"

namespace tiercel {

struct SpillSettings {
  TempOptions temp;  // With no directory nothing spills.
  bool forced = false;
};

// What the queries of a database share.
struct SpillTotals {
  std::atomic<std::size_t> claimed_bytes = 0;
  std::atomic<std::size_t> hungry_queries = 0;  // Those that have asked for more than a little.
  std::atomic<std::uint64_t> temp_bytes = 0;
  Scheduler serial_scheduler{1};
};

// One query's part. It outlives the query's operators.
class Spilling {
 public:
  Spilling(SpillTotals& totals, const SpillSettings& settings)
      : totals_(totals), forced_(settings.forced), file_(settings.temp, totals.temp_bytes) {}
  ~Spilling() { totals_.hungry_queries -= is_hungry_ ? 1 : 0; }

 private:
  friend class OperatorBudget;
  friend std::size_t thread_share_bytes(const QueryContext& context);

  SpillTotals& totals_;
  bool forced_;
  std::atomic<bool> is_hungry_ = false;
  TempFile file_;
};

// What one thread of the query may take now for one structure that no claim covers.
std::size_t thread_share_bytes(const QueryContext& context);

// One operator's claim, and its way to the temporary file. Its workers use it at once.
class OperatorBudget {
 public:
  // `name` is for messages, as in "a join". Unless the operator and the query can spill, every claim is granted.
  OperatorBudget(std::string_view name, QueryContext& context, bool can_spill = true)
      : context_(context), spilling_(can_spill ? context.spilling : nullptr), user_{name} {}
  ~OperatorBudget() { keep_only(0); }

  QueryContext& context() const { return context_; }
  bool can_spill() const { return spilling_ != nullptr; }

  // Adds to the claim. After one refusal the operator has overflowed, and all further calls return false.
  bool claim(std::size_t bytes);
  bool has_overflowed() const { return overflowed_.load(std::memory_order_relaxed); }
  // Adds to the claim only if there is room, whatever was refused before.
  bool try_claim(std::size_t bytes);
  std::size_t claimed_bytes() const { return claimed_bytes_; }
  // Lowers the claim. No other call may overlap it.
  void keep_only(std::size_t bytes);

  // The rest is for an operator that has overflowed.

  // What a worker may fill with rows that are on their way out, or with one piece that has come back.
  std::size_t worker_bytes() const;
  TempWriter writer() { return {spilling_->file_, user_, context_.memory}; }
  // For the in-memory algorithm that a worker runs alone on one piece.
  QueryContext serial_context() const;
  std::uint64_t spilled_bytes() const { return user_.written_bytes; }
  std::string_view name() const { return user_.name; }

 private:
  bool grant(std::size_t wanted_bytes);

  QueryContext& context_;
  Spilling* spilling_;
  TempUser user_;
  std::atomic<bool> overflowed_ = false;
  std::atomic<std::size_t> claimed_bytes_ = 0;
  std::mutex mutex_;
  std::atomic<std::size_t> granted_bytes_ = 0;  // Runs a step ahead of the claim. Written under mutex_.
};

// Adds a line for EXPLAIN ANALYZE, unless nothing was spilled.
void describe_spill(std::uint64_t spilled_bytes, Operator::Details& details);

// Throws `error` again, with the operator's name if it says that memory ran out and does not say where.
[[noreturn]] void rethrow_for_operator(const Error& error, std::string_view name);

// Tells later operators that the long strings of a batch go with the piece that they came from.
void mark_transient(Batch& batch);

}  // namespace tiercel
