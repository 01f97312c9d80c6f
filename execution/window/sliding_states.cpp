// Extremes and floating-point sums, at a constant cost for each frame that has moved little since the one before it.
//
// Consecutive frames that all contain a common core share it. One scan from the core to the left serves all their
// starts, and one to the right all their ends. The core comes from a tree. Nothing is subtracted, so a value leaves no
// trace in the frames that it is not in.
#include <algorithm>
#include <cmath>
#include <limits>

#include "execution/sort/row_chunks.h"
#include "execution/window/frame_states.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr RowIndex kFanOut = 16;
// A frame that has moved further than this is cheaper to take from the tree.
constexpr RowIndex kLongestStep = 64;

struct Sum {
  using Number = double;
  static constexpr double kIdentity = 0;
  static double combine(double a, double b) { return a + b; }
};

template <bool kGreatest>
struct IntegerExtreme {
  using Number = std::int64_t;
  static constexpr Number kIdentity =
      kGreatest ? std::numeric_limits<Number>::min() : std::numeric_limits<Number>::max();
  static Number combine(Number a, Number b) { return kGreatest ? std::max(a, b) : std::min(a, b); }
};

// NaN is the greatest value.
struct GreatestDouble {
  using Number = double;
  static constexpr double kIdentity = -std::numeric_limits<double>::infinity();
  static double combine(double a, double b) { return std::isnan(b) ? b : std::max(a, b); }
};

struct LeastDouble {
  using Number = double;
  static constexpr double kIdentity = std::numeric_limits<double>::quiet_NaN();
  static double combine(double a, double b) { return std::isnan(a) ? b : std::min(a, b); }
};

template <typename Operation>
class SlidingStates final : public RangeStates {
  using Number = typename Operation::Number;

 public:
  SlidingStates(const AggregateRows& rows, QueryContext& context)
      : RangeStates(rows), taken_(rows.taken, rows.count, context.memory), arena_(context.memory) {
    levels_.push_back(make_leaves(context));
    for (std::size_t size = rows.count / kFanOut; size != 0; size /= kFanOut) {
      auto* nodes = arena_.allocate<Number>(size);
      RowChunks(size).for_each(context, [&](const RowChunks::Chunk& chunk) {
        for (std::size_t node = chunk.first_row; node < chunk.first_row + chunk.row_count; ++node) {
          nodes[node] = fold(Operation::kIdentity, levels_.back(), node * kFanOut, (node + 1) * kFanOut);
        }
      });
      levels_.push_back(nodes);
    }
  }

  void read_ranges(const Ranges& ranges, std::size_t count, Vector* states, Arena& arena) const override {
    auto* results = arena.allocate<Number>(count);
    const auto [begin, end] = ranges;
    for (std::size_t first = 0, last = 0; first < count; first = ++last) {
      while (last + 1 < count && begin[last + 1] <= end[first] && begin[last + 1] - begin[last] <= kLongestStep &&
             end[last + 1] - end[last] <= kLongestStep) {
        ++last;
      }
      slide(ranges, first, last, results);
    }
    states[0] = flat_vector(results);
    if (rows_.kind != &kDoubleSum) make_extreme_states(ranges, count, states, arena);
  }

 private:
  // The identity stands in for a row that is not taken.
  const Number* make_leaves(QueryContext& context) {
    const Vector values = rows_.values[0].codes();
    if (values.lane == lane_of<Number>() && rows_.taken == nullptr) return values.values<Number>();
    auto* leaves = arena_.allocate<Number>(rows_.count);
    RowChunks(rows_.count).for_each(context, [&](const RowChunks::Chunk& chunk) {
      Arena scratch(context.memory);
      store_in_layout(slice(values, chunk.first_row, chunk.row_count, scratch), chunk.row_count,
                      {.lane = lane_of<Number>()}, leaves + chunk.first_row, scratch);
      if (rows_.taken == nullptr) return;
      for (std::size_t row = chunk.first_row; row < chunk.first_row + chunk.row_count; ++row) {
        leaves[row] = test_bit(rows_.taken, row) ? leaves[row] : Operation::kIdentity;
      }
    });
    return leaves;
  }

  static Number fold(Number result, const Number* values, std::size_t begin, std::size_t end) {
    for (; begin < end; ++begin) result = Operation::combine(result, values[begin]);
    return result;
  }

  Number fold_tree(std::size_t begin, std::size_t end) const {
    Number result = Operation::kIdentity;
    std::size_t level = 0;
    for (; end - begin >= std::size_t{2} * kFanOut; ++level) {
      const std::size_t first_parent = (begin + kFanOut - 1) / kFanOut;
      result = fold(fold(result, levels_[level], begin, first_parent * kFanOut), levels_[level],
                    end / kFanOut * kFanOut, end);
      begin = first_parent;
      end /= kFanOut;
    }
    return fold(result, levels_[level], begin, end);
  }

  // For frames `first` to `last`, whose edges ascend and whose last starts no later than their first ends.
  void slide(const Ranges& ranges, std::size_t first, std::size_t last, Number* results) const {
    const auto [begin, end] = ranges;
    const Number* values = levels_[0];
    Number right = fold_tree(begin[last], end[first]);
    for (std::size_t i = first, row = end[first]; i <= last; row = end[i++])
      results[i] = right = fold(right, values, row, end[i]);
    Number left = Operation::kIdentity;
    for (std::size_t i = last; i-- > first;) {
      left = fold(left, values, begin[i], begin[i + 1]);
      results[i] = Operation::combine(left, results[i]);
    }
  }

  // Replaces the extremes in states[0] with the states of accumulators that have seen just those.
  void make_extreme_states(const Ranges& ranges, std::size_t count, Vector* states, Arena& arena) const {
    auto* flags = arena.allocate<std::int8_t>(count);
    if (rows_.taken == nullptr) {
      std::transform(ranges.begin, ranges.begin + count, ranges.end, flags, std::not_equal_to());
    } else {
      for (std::size_t i = 0; i < count; ++i)
        flags[i] = taken_.count_before(ranges.begin[i]) != taken_.count_before(ranges.end[i]) ? 1 : 0;
    }
    auto* has_rows = arena.allocate<std::uint64_t>(mask_words(count));
    bytes_to_mask(flags, count, has_rows);
    states[0].validity = has_rows;
    const ColumnLayout layout = rows_.arguments[0].layout();
    const Vector extremes = vector_in_layout(to_lane(states[0], count, layout.lane, arena).data, nullptr, layout);
    FrameAccumulator accumulator(rows_, count, arena);
    accumulator.add_values(&extremes, has_rows);
    accumulator.read(states);
  }

  MarkedRows taken_;
  Arena arena_;
  std::vector<const Number*> levels_;  // The rows, and then a node for each kFanOut of the level before.
};

template <typename Operation>
std::unique_ptr<RangeStates> make(const AggregateRows& rows, QueryContext& context) {
  return std::make_unique<SlidingStates<Operation>>(rows, context);
}

}  // namespace

std::unique_ptr<RangeStates> make_sliding_states(const AggregateRows& rows, QueryContext& context) {
  if (rows.values.size() != 1) return nullptr;
  if (rows.values[0].lane == Lane::kFloat64) {
    if (rows.kind == &kDoubleSum) return make<Sum>(rows, context);
    if (rows.kind == &kGreatestValue) return make<GreatestDouble>(rows, context);
    if (rows.kind == &kLeastValue) return make<LeastDouble>(rows, context);
  } else if (rows.values[0].lane <= Lane::kInt64) {
    if (rows.kind == &kIntegerMaximum) return make<IntegerExtreme<true>>(rows, context);
    if (rows.kind == &kIntegerMinimum) return make<IntegerExtreme<false>>(rows, context);
  }
  return nullptr;
}

}  // namespace tiercel
