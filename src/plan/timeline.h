// When each thread worked on which pipeline. Its size is bounded: as it fills up, short neighbouring spans become one.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

namespace tiercel {

struct PlanNode;

// A pipeline, by its ends. Without a source, it is the sink's work after its last row. Without a sink, it yields the
// statement's rows.
struct Activity {
  const PlanNode* source = nullptr;
  const PlanNode* sink = nullptr;

  auto operator<=>(const Activity&) const = default;
};

struct TimeSpan {
  Activity activity;
  double begin = 0;  // Seconds from the start of the timeline.
  double end = 0;
  std::uint64_t morsel_count = 0;
};

// For as long as it lives, the profiled executions that its thread creates record into it.
class Timeline {
 public:
  Timeline();
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  // Of the calling thread, or null.
  static Timeline* current();

  double now() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }
  // For the calling thread, which may be any.
  void record(const TimeSpan& span);
  // For each thread, by their beginning. A span may hold those of the pipelines that it ran itself.
  std::vector<std::vector<TimeSpan>> spans() const;

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Timeline* const outer_;
  mutable std::mutex mutex_;
  std::unordered_map<std::thread::id, std::size_t> thread_numbers_;  // Guarded by mutex_.
  std::vector<std::vector<TimeSpan>> spans_;                         // Guarded by mutex_.
};

// Records the time from its construction to its destruction, unless `timeline` is null.
class ScopedSpan {
 public:
  ScopedSpan(Timeline* timeline, Activity activity, std::uint64_t morsel_count = 0)
      : timeline_(timeline), span_{activity, timeline != nullptr ? timeline->now() : 0, 0, morsel_count} {}
  ScopedSpan(const ScopedSpan&) = delete;
  ScopedSpan& operator=(const ScopedSpan&) = delete;
  ~ScopedSpan();

 private:
  Timeline* timeline_;
  TimeSpan span_;
};

}  // namespace tiercel
