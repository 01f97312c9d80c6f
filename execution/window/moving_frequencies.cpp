// mode and entropy of frames. Each thread takes one stretch of the rows, and keeps a count of every value while the
// frame moves along it, so a row costs only the rows that enter and leave.
#include <algorithm>
#include <cmath>

#include "execution/window/frame_statistics.h"
#include "execution/window/second_order.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Numbers the distinct values from 0.
RowIndex value_of(const SecondOrder& order, RowIndex row) {
  return order.ties().count_before(order.place_of(row) + 1) - 1;
}

// A tournament of the values' scores: the count, and then how early the value's first row in the frame is.
class ModeTracker {
 public:
  ModeTracker(const SecondOrder& order, std::size_t row_count, Arena& arena)
      : order_(order),
        value_count_(order.ties().count()),
        scores_(arena.allocate_zeroed<std::uint64_t>(2 * value_count_)),
        places_in_frame_(arena.allocate_zeroed<std::uint64_t>(mask_words(row_count))) {}

  void add(RowIndex row) {
    set_bit(places_in_frame_, order_.place_of(row));
    const std::size_t leaf = value_count_ + value_of(order_, row);
    set_score(leaf, count_of(scores_[leaf]) + 1, std::min(first_of(scores_[leaf]), row));
  }

  void remove(RowIndex row) {
    clear_bit(places_in_frame_, order_.place_of(row));
    const std::size_t leaf = value_count_ + value_of(order_, row);
    const RowIndex count = count_of(scores_[leaf]) - 1;
    const RowIndex first = first_of(scores_[leaf]);
    set_score(leaf, count, count == 0 ? kNoRow : first == row ? next_in_frame(row) : first);
  }

  // The row of the mode, or -1.
  std::int64_t result() const { return scores_[1] == 0 ? -1 : std::int64_t{first_of(scores_[1])}; }

 private:
  static constexpr RowIndex kNoRow = ~RowIndex{0};

  static RowIndex count_of(std::uint64_t score) { return static_cast<RowIndex>(score >> 32); }
  static RowIndex first_of(std::uint64_t score) { return ~static_cast<RowIndex>(score); }

  // The rows of one value have consecutive places, in their order.
  RowIndex next_in_frame(RowIndex row) const {
    const RowIndex place = order_.place_of(row);
    std::size_t word = place / 64;
    std::uint64_t bits = places_in_frame_[word] & ~low_bits(place % 64);
    while (bits == 0) bits = places_in_frame_[++word];
    return order_.row_at(static_cast<RowIndex>(64 * word) + static_cast<RowIndex>(std::countr_zero(bits)));
  }

  void set_score(std::size_t node, RowIndex count, RowIndex first) {
    std::uint64_t score = std::uint64_t{count} << 32 | ~first;
    for (; node != 0 && scores_[node] != score; node /= 2) {
      scores_[node] = score;
      score = std::max(score, scores_[node ^ 1]);
    }
  }

  const SecondOrder& order_;
  std::size_t value_count_;
  std::uint64_t* scores_;  // Node n has the children 2n and 2n + 1, and the leaves start at value_count_.
  std::uint64_t* places_in_frame_;
};

// Keeps the sum of count * log2(count) in fixed point, so that no rounding error outlives the rows that caused it.
class EntropyTracker {
 public:
  EntropyTracker(const SecondOrder& order, std::size_t /*row_count*/, Arena& arena)
      : order_(order), counts_(arena.allocate_zeroed<RowIndex>(order.ties().count())) {}

  void add(RowIndex row) {
    sum_ += growth_from(counts_[value_of(order_, row)]++);
    ++total_;
  }

  void remove(RowIndex row) {
    sum_ -= growth_from(--counts_[value_of(order_, row)]);
    --total_;
  }

  double result() const { return total_ == 0 ? 0 : static_cast<double>(term(total_) - sum_) / kOne / total_; }

 private:
  static constexpr double kOne = 0x1p52;

  static Int128 term(RowIndex count) {
    return count == 0 ? 0 : Int128{count} * static_cast<std::int64_t>(std::log2(count) * kOne);
  }
  static Int128 growth_from(RowIndex count) { return term(count + 1) - term(count); }

  const SecondOrder& order_;
  RowIndex* counts_;
  RowIndex total_ = 0;
  Int128 sum_ = 0;
};

// Calls visit(row) for the taken rows that frame `a` has in some piece, and that `b` does not have in the same piece.
using Frame = std::array<std::pair<RowIndex, RowIndex>, 3>;
template <typename Visit>
void for_each_only_in(const Frame& a, const Frame& b, const std::uint64_t* taken, const Visit& visit) {
  const auto visit_range = [&](RowIndex begin, RowIndex end) {
    for (RowIndex row = begin; row < end; ++row) {
      if (taken == nullptr || test_bit(taken, row)) visit(row);
    }
  };
  for (std::size_t piece = 0; piece < a.size(); ++piece) {
    visit_range(a[piece].first, std::min(a[piece].second, b[piece].first));
    visit_range(std::max(a[piece].first, b[piece].second), a[piece].second);
  }
}

// The tracker's result for every row.
template <typename Tracker>
auto track_frames(const WindowCall& call, WindowRows& rows, Arena& arena) {
  QueryContext& context = rows.context();
  const FrameFinder finder(call, rows);
  const SecondOrder order(std::vector<OrderExpression>{{call.arguments[0]}}, rows);
  const std::uint64_t* taken = rows_with_values(call, rows, arena);
  auto* results = arena.allocate<decltype(std::declval<Tracker>().result())>(rows.count());
  const std::size_t stretch_rows = (rows.count() / kBatchRows / context.scheduler.thread_count() + 1) * kBatchRows;
  context.scheduler.parallel_for((rows.count() + stretch_rows - 1) / stretch_rows, [&](std::size_t stretch,
                                                                                       std::size_t) {
    Arena state(context.memory);
    Arena scratch(context.memory);
    Tracker tracker(order, rows.count(), state);
    Frame frame{};
    const std::size_t end = std::min(rows.count(), (stretch + 1) * stretch_rows);
    for (std::size_t first = stretch * stretch_rows; first < end; first += kBatchRows, scratch.reset()) {
      const std::size_t count = std::min(kBatchRows, end - first);
      const Frames frames =
          finder.find({static_cast<RowIndex>(first), count, rows.partitions().runs(first, count, scratch), scratch});
      for (std::size_t i = 0; i < count; ++i) {
        context.check_interrupt();
        const Frame last = frame;
        for (std::size_t p = 0; p < frames.piece_count; ++p)
          frame[p] = {frames.all_pieces[p].begin[i], frames.all_pieces[p].end[i]};
        for_each_only_in(last, frame, taken, [&](RowIndex row) { tracker.remove(row); });
        for_each_only_in(frame, last, taken, [&](RowIndex row) { tracker.add(row); });
        results[first + i] = tracker.result();
      }
    }
  });
  return results;
}

class MovingMode final : public WindowEvaluator {
 public:
  MovingMode(const WindowCall& call, WindowRows& rows)
      : arena_(rows.context().memory),
        values_(rows.whole(*call.arguments[0])),
        mode_rows_(track_frames<ModeTracker>(call, rows, arena_)) {}

  Vector evaluate(const WindowBatch& batch) const override {
    auto* picked = batch.arena.allocate<RowIndex>(batch.count);
    auto* found = batch.arena.allocate_zeroed<std::uint64_t>(mask_words(batch.count));
    for (std::size_t i = 0; i < batch.count; ++i) {
      const std::int64_t row = mode_rows_[batch.first + i];
      picked[i] = static_cast<RowIndex>(std::max<std::int64_t>(row, 0));
      if (row >= 0) set_bit(found, i);
    }
    Vector result = gather(values_, picked, batch.count, batch.arena);
    result.validity = found;
    return result;
  }

 private:
  Arena arena_;
  Vector values_;
  const std::int64_t* mode_rows_;
};

class MovingEntropy final : public WindowEvaluator {
 public:
  MovingEntropy(const WindowCall& call, WindowRows& rows)
      : arena_(rows.context().memory), entropies_(track_frames<EntropyTracker>(call, rows, arena_)) {}

  Vector evaluate(const WindowBatch& batch) const override { return flat_vector(entropies_ + batch.first); }

 private:
  Arena arena_;
  const double* entropies_;
};

}  // namespace

std::unique_ptr<WindowEvaluator> make_moving_frequencies(const WindowCall& call, WindowRows& rows) {
  if (call.distinct || !call.argument_order.empty()) return nullptr;
  if (function_name(call) == "mode") return std::make_unique<MovingMode>(call, rows);
  if (function_name(call) == "entropy") return std::make_unique<MovingEntropy>(call, rows);
  return nullptr;
}

}  // namespace tiercel
