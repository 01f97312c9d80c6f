// DISTINCT over any range. A row is the first of its value in a range exactly if its last earlier equal lies before the
// range. A wavelet matrix over those earlier rows yields the first rows as one range in each of its levels, and each
// level aggregates its ranges as usual.
#include "execution/window/frame_states.h"
#include "execution/window/wavelet_matrix.h"

namespace tiercel {
namespace {

class DistinctStates final : public RangeStates {
 public:
  DistinctStates(AggregateRows rows, std::span<const RowIndex> repeats, QueryContext& context)
      : RangeStates(std::move(rows)), arena_(context.memory) {
    const auto add_level = [&](std::span<const RowIndex> zero_rows) {
      levels_.push_back(zero_rows.empty() ? nullptr : make_range_states(select(zero_rows, context), context));
    };
    const WaveletMatrix::ZeroRows listener = add_level;
    repeats_.emplace(repeats, context, &listener);
  }

  void read_ranges(const Ranges& ranges, std::size_t count, Vector* states, Arena& arena) const override {
    auto* begins = arena.allocate_zeroed<RowIndex>(levels_.size() * count);
    auto* ends = arena.allocate_zeroed<RowIndex>(levels_.size() * count);
    for (std::size_t i = 0; i < count; ++i) {
      repeats_->for_each_range_below(ranges.begin[i], ranges.end[i], ranges.begin[i] + 1,
                                     [&](std::size_t level, RowIndex begin, RowIndex end) {
                                       begins[level * count + i] = begin;
                                       ends[level * count + i] = end;
                                     });
    }
    FrameAccumulator accumulator(rows_, count, arena);
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const Ranges part{begins + level * count, ends + level * count};
      if (std::equal(part.begin, part.begin + count, part.end)) continue;
      levels_[level]->read_ranges(part, count, states, arena);
      accumulator.merge(states);
    }
    accumulator.read(states);
  }

 private:
  AggregateRows select(std::span<const RowIndex> chosen, QueryContext& context) {
    AggregateRows selected = rows_;
    selected.count = chosen.size();
    const auto rows_at = [&](std::size_t first, std::size_t /*count*/, Arena& /*scratch*/) {
      return chosen.data() + first;
    };
    for (Vector& values : selected.values) values = gather_whole(values, chosen.size(), rows_at, arena_, context);
    if (rows_.taken != nullptr) {
      auto* taken = arena_.allocate<std::uint64_t>(mask_words(chosen.size()));
      gather_bits(rows_.taken, chosen.data(), chosen.size(), taken);
      selected.taken = taken;
    }
    return selected;
  }

  Arena arena_;
  std::vector<std::unique_ptr<RangeStates>> levels_;
  std::optional<WaveletMatrix> repeats_;
};

}  // namespace

std::unique_ptr<RangeStates> make_distinct_states(AggregateRows rows, std::span<const RowIndex> repeats,
                                                  QueryContext& context) {
  return std::make_unique<DistinctStates>(std::move(rows), repeats, context);
}

}  // namespace tiercel
