// How far a statement has come. Workers add to it once for each morsel, and any thread may read it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace tiercel {

class ProgressMeter {
 public:
  void reset() {
    fraction_.store(0, std::memory_order_relaxed);
    row_count_.store(0, std::memory_order_relaxed);
  }
  void add(double fraction, std::uint64_t row_count) {
    fraction_.fetch_add(fraction, std::memory_order_relaxed);
    row_count_.fetch_add(row_count, std::memory_order_relaxed);
  }

  // It never falls, so a statement that runs several plans stays at 1 after the first.
  double fraction() const { return std::min(fraction_.load(std::memory_order_relaxed), 1.0); }
  // That the sources of pipelines have yielded.
  std::uint64_t row_count() const { return row_count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<double> fraction_ = 0;
  std::atomic<std::uint64_t> row_count_ = 0;
};

}  // namespace tiercel
