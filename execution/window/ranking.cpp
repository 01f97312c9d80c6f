// row_number, rank, dense_rank, percent_rank, cume_dist and ntile. Each counts the rows of the partition that precede
// some place, or with an ORDER BY among its arguments those of the frame in that order.
#include <algorithm>

#include "execution/window/second_order.h"
#include "functions/window/window_function.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// The first `size % buckets` buckets have one row more than the others.
std::int64_t bucket_of(std::int64_t index, std::int64_t size, std::int64_t buckets) {
  buckets = std::min(buckets, size);
  const std::int64_t small_size = size / buckets;
  const std::int64_t large_count = size % buckets;
  const std::int64_t in_large = large_count * (small_size + 1);
  return 1 + (index < in_large ? index / (small_size + 1) : large_count + (index - in_large) / small_size);
}

class Ranking final : public WindowEvaluator {
 public:
  Ranking(const WindowCall& call, WindowRows& rows)
      : call_(call), kind_(call.function->kind), rows_(rows), frames_(call, rows) {
    if (!call.argument_order.empty()) {
      places_ = order_.emplace(call.argument_order, rows).index_places(nullptr);
    } else if (looks_at_peers()) {
      peers_ = &rows.peers();
    }
  }

  Vector evaluate(const WindowBatch& batch) const override {
    const Ranges frames = frames_.find(batch).all_pieces[0];
    const RowIndex* before = order_ ? count_in_second_order(batch, frames) : count_in_partition(batch);
    if (kind_ == WindowKind::kNtile) return find_buckets(batch, frames, before);
    const std::size_t count = batch.count;
    if (call_.type.is_integer()) {
      auto* ranks = batch.arena.allocate<std::int64_t>(count);
      for (std::size_t i = 0; i < count; ++i) ranks[i] = std::int64_t{before[i]} + 1;
      return flat_vector(ranks);
    }
    auto* shares = batch.arena.allocate<double>(count);
    const double own_row = kind_ == WindowKind::kPercentRank ? 1 : 0;
    for (std::size_t i = 0; i < count; ++i) {
      const double others = frames.end[i] - frames.begin[i] - own_row;
      shares[i] = others > 0 ? before[i] / others : 0;
    }
    return flat_vector(shares);
  }

 private:
  bool looks_at_peers() const { return kind_ != WindowKind::kRowNumber && kind_ != WindowKind::kNtile; }

  const RowIndex* count_in_partition(const WindowBatch& batch) const {
    const std::size_t count = batch.count;
    const RowIndex* begin = batch.partition.begin;
    auto* before = batch.arena.allocate<RowIndex>(count);
    if (!looks_at_peers()) {
      for (RowIndex i = 0, row = batch.first; i < count; ++i, ++row) before[i] = row - begin[i];
    } else if (kind_ == WindowKind::kDenseRank) {
      const RowIndex* groups = peers_->run_numbers(batch.first, count, batch.arena);
      for (std::size_t i = 0; i < count; ++i) before[i] = groups[i] - peers_->count_before(begin[i]);
    } else {
      const Ranges peers = peers_->runs(batch.first, count, batch.arena);
      const RowIndex* places = kind_ == WindowKind::kCumeDist ? peers.end : peers.begin;
      for (std::size_t i = 0; i < count; ++i) before[i] = places[i] - begin[i];
    }
    return before;
  }

  const RowIndex* count_in_second_order(const WindowBatch& batch, const Ranges& frames) const {
    const MarkedRows& ties = order_->ties();
    auto* before = batch.arena.allocate<RowIndex>(batch.count);
    for (RowIndex i = 0; i < batch.count; ++i) {
      RowIndex place = order_->place_of(batch.first + i);
      if (looks_at_peers()) place = ties.row(ties.count_before(place + 1) - (kind_ == WindowKind::kCumeDist ? 0 : 1));
      before[i] = places_->count_below(frames.begin[i], frames.end[i], place);
    }
    return before;
  }

  Vector find_buckets(const WindowBatch& batch, const Ranges& frames, const RowIndex* before) const {
    const Vector counts = to_lane(rows_.read(*call_.arguments[0], batch), batch.count, Lane::kInt64, batch.arena);
    auto* buckets = batch.arena.allocate_zeroed<std::int64_t>(batch.count);
    auto* validity = batch.arena.allocate_zeroed<std::uint64_t>(mask_words(batch.count));
    for (std::size_t i = 0; i < batch.count; ++i) {
      const RowIndex size = frames.end[i] - frames.begin[i];
      if (!counts.is_valid(i) || size == 0) continue;
      const std::int64_t bucket_count = counts.values<std::int64_t>()[i];
      if (bucket_count < 1)
        throw Error(ErrorCode::kInvalidArgument, "the argument of ntile() must be greater than zero");
      buckets[i] = bucket_of(std::min(before[i], size - 1), size, bucket_count);
      set_bit(validity, i);
    }
    return flat_vector(buckets, validity);
  }

  const WindowCall& call_;
  WindowKind kind_;
  const WindowRows& rows_;
  FrameFinder frames_;
  const MarkedRows* peers_ = nullptr;
  std::optional<SecondOrder> order_;
  std::optional<WaveletMatrix> places_;
};

}  // namespace

std::unique_ptr<WindowEvaluator> make_ranking(const WindowCall& call, WindowRows& rows) {
  return std::make_unique<Ranking>(call, rows);
}

}  // namespace tiercel
