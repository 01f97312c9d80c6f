// Collects rows and times for EXPLAIN ANALYZE. Any thread may record.
#pragma once

#include <chrono>
#include <mutex>

#include "plan/profile.h"
#include "plan/timeline.h"

namespace tiercel {

class Profiler {
 public:
  void record(const PlanNode* node, std::uint64_t row_count, double seconds) {
    if (node == nullptr) return;
    const std::scoped_lock lock(mutex_);
    NodeProfile& profile = profile_[node];
    profile.row_count += row_count;
    profile.seconds += seconds;
  }

  // After all workers have finished.
  PlanProfile& profile() { return profile_; }

  // Null without a profiler, and unless the statement asks for one.
  static Timeline* timeline_of(const Profiler* profiler) { return profiler != nullptr ? profiler->timeline_ : nullptr; }

 private:
  Timeline* const timeline_ = Timeline::current();
  std::mutex mutex_;
  PlanProfile profile_;  // Guarded by mutex_.
};

// Adds the time from its construction to its destruction to `seconds`, unless that is null.
class ScopedTimer {
 public:
  explicit ScopedTimer(double* seconds) : seconds_(seconds) {
    if (seconds_ != nullptr) start_ = Clock::now();
  }
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer() {
    if (seconds_ != nullptr) *seconds_ += std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  double* seconds_;
  Clock::time_point start_;
};

}  // namespace tiercel
