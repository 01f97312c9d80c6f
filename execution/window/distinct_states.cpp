// DISTINCT over any frame. A row is the first of its value in a frame exactly if its last earlier equal lies before the
// frame. A wavelet matrix over those earlier rows yields the first rows as one range in each of its levels, and each
// level aggregates its ranges as usual. Where EXCLUDE removes a first row, a later equal stands in for it.
#include <algorithm>

#include "execution/sort/row_chunks.h"
#include "execution/window/frame_states.h"
#include "execution/window/pair_queue.h"
#include "execution/window/wavelet_matrix.h"

namespace tiercel {
namespace {

constexpr RowIndex kNoRow = ~RowIndex{0};

class DistinctStates final : public FrameStates {
 public:
  DistinctStates(AggregateRows rows, std::span<const RowIndex> repeats, QueryContext& context)
      : rows_(std::move(rows)),
        repeats_(repeats),
        context_(context),
        arena_(context.memory),
        next_equals_(link_forwards()),
        matrix_(make_levels()) {}

  void read(const Frames& frames, Vector* states, Arena& arena) const override {
    FrameAccumulator accumulator(rows_, frames.count, arena);
    add_first_rows(frames, frames.pieces().front(), accumulator, states, arena);
    if (frames.piece_count > 1) {
      add_stand_ins(frames, accumulator, arena);
      add_first_rows(frames, frames.pieces().back(), accumulator, states, arena);
    }
    accumulator.read(states);
  }

 private:
  const RowIndex* link_forwards() {
    auto* next = arena_.allocate<RowIndex>(rows_.count);
    std::fill_n(next, rows_.count, kNoRow);
    RowChunks(rows_.count).for_each(context_, [&](const RowChunks::Chunk& chunk) {
      for (auto row = static_cast<RowIndex>(chunk.first_row); row < chunk.first_row + chunk.row_count; ++row) {
        if (repeats_[row] != 0) next[repeats_[row] - 1] = row;
      }
    });
    return next;
  }

  WaveletMatrix make_levels() {
    const auto add_level = [&](std::span<const RowIndex> zero_rows) {
      levels_.push_back(zero_rows.empty() ? nullptr : make_range_states(select(zero_rows), context_));
    };
    const WaveletMatrix::ZeroRows listener = add_level;
    return {repeats_, context_, &listener};
  }

  AggregateRows select(std::span<const RowIndex> chosen) {
    AggregateRows selected = rows_;
    selected.count = chosen.size();
    const auto rows_at = [&](std::size_t first, std::size_t /*count*/, Arena& /*scratch*/) {
      return chosen.data() + first;
    };
    for (Vector& values : selected.values) values = gather_whole(values, chosen.size(), rows_at, arena_, context_);
    if (rows_.taken != nullptr) {
      auto* taken = arena_.allocate<std::uint64_t>(mask_words(chosen.size()));
      gather_bits(rows_.taken, chosen.data(), chosen.size(), taken);
      selected.taken = taken;
    }
    return selected;
  }

  // Overwrites `states`.
  void add_first_rows(const Frames& frames, const Ranges& piece, FrameAccumulator& accumulator, Vector* states,
                      Arena& arena) const {
    const std::size_t count = frames.count;
    auto* begins = arena.allocate_zeroed<RowIndex>(levels_.size() * count);
    auto* ends = arena.allocate_zeroed<RowIndex>(levels_.size() * count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto note = [&](std::size_t level, RowIndex begin, RowIndex end) {
        begins[level * count + i] = begin;
        ends[level * count + i] = end;
      };
      matrix_.for_each_range_below(piece.begin[i], piece.end[i], frames.all_pieces[0].begin[i] + 1, note);
    }
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const Ranges part{begins + level * count, ends + level * count};
      if (std::equal(part.begin, part.begin + count, part.end)) continue;
      levels_[level]->read_ranges(part, count, states, arena);
      accumulator.merge(states);
    }
  }

  // For each first row between the outer pieces: the first of its equals that is in the frame.
  void add_stand_ins(const Frames& frames, FrameAccumulator& accumulator, Arena& arena) const {
    const auto add = [&](const RowIndex* groups, const RowIndex* rows, std::size_t count) {
      accumulator.add_rows(groups, rows, count);
    };
    PairQueue queue(add, arena);
    const Ranges& before = frames.pieces().front();
    const Ranges& after = frames.pieces().back();
    for (std::size_t i = 0; i < frames.count; ++i) {
      context_.check_interrupt();
      const Ranges& second = frames.all_pieces[1];
      const RowIndex kept = second.begin[i] < second.end[i] ? second.begin[i] : kNoRow;
      for (RowIndex first = before.end[i]; first < after.begin[i]; ++first) {
        if (repeats_[first] > before.begin[i]) continue;
        RowIndex row = first;
        while (row < after.begin[i] && row != kept) row = next_equals_[row];
        if (row < after.end[i]) queue.push(i, row);
      }
    }
    queue.flush();
  }

  AggregateRows rows_;
  std::span<const RowIndex> repeats_;
  QueryContext& context_;
  Arena arena_;
  const RowIndex* next_equals_;
  std::vector<std::unique_ptr<RangeStates>> levels_;
  WaveletMatrix matrix_;
};

}  // namespace

std::unique_ptr<FrameStates> make_distinct_states(AggregateRows rows, std::span<const RowIndex> repeats,
                                                  QueryContext& context) {
  return std::make_unique<DistinctStates>(std::move(rows), repeats, context);
}

}  // namespace tiercel
