#include "execution/spill/budget.h"

#include <algorithm>

#include "common/size_text.h"

namespace tiercel {
namespace {

// An operator may claim so many times what is left to others. Alone it gets 4/5 of what can be claimed, and each of n
// gets 4/(4n + 1).
constexpr std::size_t kClaimOverFree = 4;
constexpr std::size_t kMaxStepBytes = std::size_t{1} << 20;

constexpr std::size_t kLeastWorkerBytes = std::size_t{256} << 10;
// Larger pieces would only leave the caches and balance worse.
constexpr std::size_t kMaxWorkerBytes = std::size_t{64} << 20;

// The rest is for scans, buffers and the pieces of operators that spill.
std::size_t claimable_bytes(std::size_t limit) { return limit / 8 * 5; }

}  // namespace

std::size_t thread_share_bytes(const QueryContext& context) {
  // A pipeline has such structures in its source, in its sink and in some stages.
  constexpr std::size_t kShareOfAvailable = 4;
  const Spilling* spilling = context.spilling;
  const std::size_t query_count =
      spilling == nullptr ? 1 : spilling->totals_.hungry_queries + (spilling->is_hungry_ ? 0 : 1);
  const std::size_t thread_count = std::max<std::size_t>(query_count, 1) * context.scheduler.thread_count();
  return std::max(kLeastWorkerBytes, context.memory.available_bytes() / kShareOfAvailable / thread_count);
}

bool OperatorBudget::claim(std::size_t bytes) {
  if (spilling_ == nullptr) return true;
  if (has_overflowed()) return false;
  if (try_claim(bytes)) return true;
  overflowed_ = true;
  return false;
}

bool OperatorBudget::try_claim(std::size_t bytes) {
  const std::size_t wanted_bytes = claimed_bytes_.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (wanted_bytes <= granted_bytes_.load(std::memory_order_relaxed) || grant(wanted_bytes)) return true;
  claimed_bytes_ -= bytes;
  return false;
}

bool OperatorBudget::grant(std::size_t wanted_bytes) {
  const std::scoped_lock lock(mutex_);
  if (wanted_bytes <= granted_bytes_) return true;
  const std::size_t limit = context_.memory.limit_bytes();
  const std::size_t step = std::min(limit / 256 + 1, kMaxStepBytes);
  const std::size_t own = (wanted_bytes + step - 1) / step * step;
  SpillTotals& totals = spilling_->totals_;
  if (own > step && !spilling_->is_hungry_.exchange(true)) ++totals.hungry_queries;
  if (spilling_->forced_) return false;

  const std::size_t added = own - granted_bytes_;
  const std::size_t total = totals.claimed_bytes += added;
  const bool is_fair = total + own / kClaimOverFree <= claimable_bytes(limit);
  // Tables in memory, results and scans claim nothing, so the pool is asked too. Half of a claim may be yet to come.
  if (is_fair && (own == step || own / 2 + limit / 8 <= context_.memory.available_bytes())) {
    granted_bytes_ = own;
    return true;
  }
  totals.claimed_bytes -= added;
  return false;
}

void OperatorBudget::keep_only(std::size_t bytes) {
  if (spilling_ == nullptr) return;
  claimed_bytes_ = std::min<std::size_t>(bytes, claimed_bytes_);
  const std::size_t kept = std::min<std::size_t>(claimed_bytes_, granted_bytes_);
  spilling_->totals_.claimed_bytes -= granted_bytes_.exchange(kept) - kept;
}

std::size_t OperatorBudget::worker_bytes() const {
  return spilling_->forced_ ? kLeastWorkerBytes : std::min(thread_share_bytes(context_), kMaxWorkerBytes);
}

QueryContext OperatorBudget::serial_context() const {
  return {context_.columns, context_.memory, spilling_->totals_.serial_scheduler, context_.optimizations,
          context_.interrupted};
}

void describe_spill(std::uint64_t spilled_bytes, Operator::Details& details) {
  if (spilled_bytes != 0) details.emplace_back("Spilled", size_text(spilled_bytes));
}

void rethrow_for_operator(const Error& error, std::string_view name) {
  if (error.code() != ErrorCode::kOutOfMemory || !error.message().starts_with("could not")) throw error;
  throw Error(ErrorCode::kOutOfMemory, "{} {}", name, error.message()).hint(error.hint());
}

void mark_transient(Batch& batch) {
  // A piece has no dictionaries but those of its columns' facts.
  for (Vector& column : batch.columns) column.stable = column.stable && column.is_dictionary();
}

}  // namespace tiercel
