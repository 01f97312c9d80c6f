// The order that hilbert(a, b, ...) stands for in SORTED BY. Each value becomes its rank in a sample of the rows, so
// neither its type, scale nor skew matters, and rows are ordered along a Hilbert curve through the grid of those ranks.
//
// A curve is fitted to the rows of one sort, so the positions on two curves do not compare. Its functions are in no
// registry, and last as long as it does.
#pragma once

#include <deque>
#include <string>

#include "functions/scalar_function.h"

namespace tiercel {

class HilbertCurve {
 public:
  static constexpr std::size_t kMaxDimensions = 15;

  HilbertCurve();

  // The sample has at most kBatchRows rows. Returns the function from a value to its rank, a SMALLINT. NULL ranks last.
  const ScalarFunction& add_dimension(const Type& type, Vector sample, std::size_t sample_rows, Arena& scratch);
  // The function from a rank in each dimension to the position on the curve, a BIGINT.
  const ScalarFunction& position() const { return position_; }

 private:
  struct RankFunction : ScalarFunction {
    // The sample's distinct values in order, in the one that suits the type.
    std::vector<Int128> numbers;
    std::vector<std::string> texts;
    std::vector<std::int16_t> ranks;  // Of the values up to each of those, then of greater ones, then of NULL.
  };

  static Vector rank_kernel(const Call& call);

  std::deque<RankFunction> dimensions_;
  ScalarFunction position_;
};

}  // namespace tiercel
