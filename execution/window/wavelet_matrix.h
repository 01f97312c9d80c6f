// Order statistics of any range of rows in logarithmic time: how many of their values lie below a bound, and which is
// the n-th least.
//
// Level 0 has the highest bit of each row's value. The next level has the next bit, with the rows whose bit was 0 moved
// to the front in their order. A range of rows therefore splits into two ranges at the next level, and so on down.
#pragma once

#include "execution/window/frames.h"

namespace tiercel {

class WaveletMatrix {
 public:
  // Is told, for each level in turn, the rows whose bit is 0 there, in their order at the next.
  using ZeroRows = FunctionRef<void(std::span<const RowIndex> rows)>;

  // No value exceeds the number of rows.
  WaveletMatrix(std::span<const RowIndex> values, QueryContext& context, const ZeroRows* zero_rows = nullptr);

  std::size_t level_count() const { return levels_.size(); }

  // The rows of [begin, end) whose value is below `bound`, as ranges of the levels' zero rows: visit(level, begin,
  // end).
  template <typename Visit>
  void for_each_range_below(RowIndex begin, RowIndex end, RowIndex bound, const Visit& visit) const {
    for (std::size_t level = 0; level < levels_.size() && begin != end; ++level) {
      const bool bit = (bound >> (levels_.size() - 1 - level) & 1) != 0;
      if (bit) visit(level, descend(level, begin, false), descend(level, end, false));
      begin = descend(level, begin, bit);
      end = descend(level, end, bit);
    }
  }

  RowIndex count_below(RowIndex begin, RowIndex end, RowIndex bound) const;
  // The n-th least value, from 0, of frame `frame`, which has more than n rows.
  RowIndex nth_value(const Frames& frames, std::size_t frame, RowIndex n) const;

 private:
  // Where the rows from `place` on that have this bit start at the next level.
  RowIndex descend(std::size_t level, RowIndex place, bool bit) const {
    const RowIndex ones = levels_[level].count_before(place);
    return bit ? row_count_ - levels_[level].count() + ones : place - ones;
  }

  RowIndex row_count_;
  Buffer values_;  // A short range is quicker to count here.
  std::vector<MarkedRows> levels_;
};

}  // namespace tiercel
