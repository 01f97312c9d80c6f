#include "storage/distinct_sketch.h"

#include <algorithm>
#include <cmath>

namespace tiercel {

void DistinctSketch::merge(const DistinctSketch& other) {
  const auto others = other.ranks_;  // A copy cannot alias, so the loop vectorizes.
  for (std::size_t i = 0; i < ranks_.size(); ++i) ranks_[i] = std::max(ranks_[i], others[i]);
}

double DistinctSketch::estimate() const {
  const auto size = static_cast<double>(ranks_.size());
  double inverse_sum = 0;
  for (const std::uint8_t rank : ranks_) inverse_sum += 1 / static_cast<double>(std::uint64_t{1} << rank);
  const double estimate = 0.7213 / (1 + 1.079 / size) * size * size / inverse_sum;
  // The harmonic mean is biased while many registers are unused. Their number is then the better measure.
  const auto unused = static_cast<double>(std::ranges::count(ranks_, 0));
  return estimate <= 2.5 * size && unused != 0 ? size * std::log(size / unused) : estimate;
}

}  // namespace tiercel
