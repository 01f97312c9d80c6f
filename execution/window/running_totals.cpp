// Counts and exact sums of a range, as the difference of two running totals.
#include <algorithm>

#include "execution/sort/row_chunks.h"
#include "execution/window/frame_states.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class RowCounts final : public RangeStates {
 public:
  RowCounts(const AggregateRows& rows, QueryContext& context) : RangeStates(rows) {
    if (rows.taken != nullptr) taken_.emplace(rows.taken, rows.count, context.memory);
  }

  void read_ranges(const Ranges& ranges, std::size_t count, Vector* states, Arena& arena) const override {
    auto* counts = arena.allocate<std::int64_t>(count);
    if (taken_) {
      for (std::size_t i = 0; i < count; ++i)
        counts[i] = taken_->count_before(ranges.end[i]) - taken_->count_before(ranges.begin[i]);
    } else {
      for (std::size_t i = 0; i < count; ++i) counts[i] = ranges.end[i] - ranges.begin[i];
    }
    states[0] = flat_vector(counts);
  }

 private:
  std::optional<MarkedRows> taken_;
};

// Totals wrap around, so a difference is right whenever it fits. Each chunk has its own, so that one pass makes them.
template <typename Total>
class Totals {
 public:
  // Sums the values shifted right by `shift`.
  Totals(const AggregateRows& rows, unsigned shift, QueryContext& context)
      : within_chunk_(context.memory.allocate((rows.count + 1) * sizeof(Total))),
        before_chunk_(rows.count / RowChunks::kChunkRows + 2) {
    within_chunk_.as<Total>()[rows.count] = 0;
    RowChunks(rows.count).for_each(context, [&](const RowChunks::Chunk& chunk) {
      dispatch_integer_lane(rows.values[0].lane,
                            [&]<typename T>(T) { add_chunk(rows.values[0].values<T>(), rows.taken, shift, chunk); });
    });
    for (std::size_t i = 1; i < before_chunk_.size(); ++i) before_chunk_[i] += before_chunk_[i - 1];
  }

  Total sum(RowIndex begin, RowIndex end) const { return before(end) - before(begin); }

 private:
  Total before(RowIndex row) const {
    return before_chunk_[row / RowChunks::kChunkRows] + within_chunk_.as<Total>()[row];
  }

  template <typename T>
  void add_chunk(const T* values, const std::uint64_t* taken, unsigned shift, const RowChunks::Chunk& chunk) {
    using Signed = std::conditional_t<sizeof(Total) == 8, std::int64_t, Int128>;
    auto* const totals = within_chunk_.as<Total>();
    const std::size_t end = chunk.first_row + chunk.row_count;
    Total total = 0;
    for (std::size_t row = chunk.first_row; row < end; ++row) {
      totals[row] = total;
      const Total is_taken = taken == nullptr || test_bit(taken, row) ? 1 : 0;
      total += static_cast<Total>(static_cast<Signed>(values[row]) >> shift) & -is_taken;
    }
    if (chunk.row_count < RowChunks::kChunkRows) totals[end] = total;
    before_chunk_[chunk.index + 1] = total;
  }

  Buffer within_chunk_;
  std::vector<Total> before_chunk_;
};

class NarrowSums final : public RangeStates {
 public:
  NarrowSums(const AggregateRows& rows, QueryContext& context) : RangeStates(rows), totals_(rows, 0, context) {}

  void read_ranges(const Ranges& ranges, std::size_t count, Vector* states, Arena& arena) const override {
    auto* sums = arena.allocate<std::int64_t>(count);
    for (std::size_t i = 0; i < count; ++i)
      sums[i] = static_cast<std::int64_t>(totals_.sum(ranges.begin[i], ranges.end[i]));
    states[0] = flat_vector(sums);
  }

 private:
  Totals<std::uint64_t> totals_;
};

class WideSums final : public RangeStates {
 public:
  WideSums(const AggregateRows& rows, bool may_overflow, QueryContext& context)
      : RangeStates(rows), totals_(rows, 0, context) {
    if (may_overflow) high_totals_.emplace(rows, 64, context);
  }

  void read_ranges(const Ranges& ranges, std::size_t count, Vector* states, Arena& arena) const override {
    auto* sums = arena.allocate<Int128>(count);
    for (std::size_t i = 0; i < count; ++i) sums[i] = static_cast<Int128>(totals_.sum(ranges.begin[i], ranges.end[i]));
    // The low halves carry less than 1 for each row into the high half. Any other difference is a wrap-around.
    for (std::size_t i = 0; high_totals_ && i < count; ++i) {
      if (static_cast<UInt128>(sums[i] >> 64) - high_totals_->sum(ranges.begin[i], ranges.end[i]) > rows_.count)
        throw_sum_overflow();
    }
    states[0] = flat_vector(sums);
  }

 private:
  Totals<UInt128> totals_;
  std::optional<Totals<UInt128>> high_totals_;
};

}  // namespace

std::unique_ptr<RangeStates> make_running_totals(const AggregateRows& rows, QueryContext& context) {
  if (rows.kind == &kRowCount) return std::make_unique<RowCounts>(rows, context);
  if (rows.kind != &kIntegerSum) return nullptr;
  IntegerRange range = rows.arguments[0].facts.range;
  const auto sums_fit = [&](Lane lane) {
    const Int128 greatest = lane_range(lane).max / static_cast<Int128>(rows.count + 1);
    return IntegerRange{-greatest, greatest}.contains(range);
  };
  if (!sums_fit(Lane::kInt64)) range = measure_range(rows.values[0], rows.count);
  if (sums_fit(Lane::kInt64)) return std::make_unique<NarrowSums>(rows, context);
  return std::make_unique<WideSums>(rows, !sums_fit(Lane::kInt128), context);
}

}  // namespace tiercel
