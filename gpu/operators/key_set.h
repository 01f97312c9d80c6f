// The values that a join's build side has in one integer key, which scans test in their sieve.
#pragma once

#include "gpu/operators/run.h"

namespace tiercel::gpu {

class KeySet {
 public:
  // `range` holds the keys, and fits 63 bits.
  KeySet(const IntegerRange& range, double estimated_rows) : range_(range), estimated_rows_(estimated_rows) {}

  double estimated_rows() const { return estimated_rows_; }

  // `words` are the keys less range.min, or kNoKey. The set is ready after the stream's next wait.
  void collect(Run& run, const UInt64* words, std::uint64_t count);
  // For a column with that many distinct values.
  KeySetView view(double distinct_count) const;

 private:
  IntegerRange range_;
  double estimated_rows_;
  DeviceBuffer bits_;
  KeySetSummary summary_{};
};

}  // namespace tiercel::gpu
