// lag, lead, first_value, last_value and nth_value. Each picks a row by its index among the candidates of a frame: all
// of its rows, those that are not NULL, or either of these in a second order.
#include <algorithm>

#include "execution/window/second_order.h"
#include "functions/window/window_function.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Candidates in the window's order, given a numbering of them across all rows.
template <typename Numbering>
class CandidatesInOrder {
 public:
  explicit CandidatesInOrder(Numbering numbering) : numbering_(std::move(numbering)) {}

  RowIndex count(RowIndex begin, RowIndex end) const {
    return numbering_.count_before(end) - numbering_.count_before(begin);
  }
  // Those of [begin, end) that precede `row`, or with `inclusive` do not follow it.
  RowIndex count_before(RowIndex begin, RowIndex /*end*/, RowIndex row, bool inclusive) const {
    return count(begin, row + (inclusive ? 1 : 0));
  }
  RowIndex nth(const Frames& frames, std::size_t frame, RowIndex n) const {
    const Ranges* piece = frames.all_pieces.data();
    for (; n >= count(piece->begin[frame], piece->end[frame]); ++piece)
      n -= count(piece->begin[frame], piece->end[frame]);
    return numbering_.row(numbering_.count_before(piece->begin[frame]) + n);
  }

 private:
  Numbering numbering_;
};

struct AllRows {
  static RowIndex count_before(RowIndex row) { return row; }
  static RowIndex row(RowIndex index) { return index; }
};

class CandidatesInSecondOrder {
 public:
  CandidatesInSecondOrder(const WindowCall& call, WindowRows& rows, const std::uint64_t* taken)
      : taken_(taken, rows.count(), rows.context().memory),
        order_(call.argument_order, rows),
        places_(order_.index_places(taken)) {}

  RowIndex count(RowIndex begin, RowIndex end) const { return taken_.count_before(end) - taken_.count_before(begin); }
  RowIndex count_before(RowIndex begin, RowIndex end, RowIndex row, bool inclusive) const {
    return places_.count_below(begin, end, order_.place_of(row) + (inclusive ? 1 : 0));
  }
  RowIndex nth(const Frames& frames, std::size_t frame, RowIndex n) const {
    return order_.row_at(places_.nth_value(frames, frame, n));
  }

 private:
  MarkedRows taken_;
  SecondOrder order_;
  WaveletMatrix places_;
};

// `picked` where `found` is set, and `fallback` elsewhere.
Vector fill_gaps(Vector picked, const std::uint64_t* found, Vector fallback, std::size_t count, Arena& arena) {
  const Lane lane = std::max(picked.value_lane(), fallback.value_lane());
  const VectorPiece pieces[] = {{picked, count}, {fallback, count}};
  auto* rows = arena.allocate<RowIndex>(count);
  for (std::size_t i = 0; i < count; ++i) rows[i] = static_cast<RowIndex>(test_bit(found, i) ? i : count + i);
  return gather(concatenate(pieces, {.lane = lane}, arena), rows, count, arena);
}

template <typename Candidates>
class Navigation final : public WindowEvaluator {
 public:
  Navigation(const WindowCall& call, WindowRows& rows, Candidates candidates)
      : call_(call),
        rows_(rows),
        frames_(call, rows),
        values_(rows.whole(*call.arguments[0])),
        candidates_(std::move(candidates)) {}

  Vector evaluate(const WindowBatch& batch) const override {
    const std::size_t count = batch.count;
    Arena& arena = batch.arena;
    const Vector given =
        call_.arguments.size() > 1 ? rows_.read(*call_.arguments[1], batch) : constant_vector(Value::bigint(1), arena);
    const Vector numbers = to_lane(given, count, Lane::kInt64, arena);
    const Picks picks{arena.allocate<RowIndex>(count), arena.allocate<std::int8_t>(count)};
    if (call_.function->picks_from_frame()) {
      pick_from_frames(frames_.find(batch), numbers.values<std::int64_t>(), picks);
    } else {
      pick_neighbours(frames_.find(batch), batch.first, numbers.values<std::int64_t>(), picks);
    }

    auto* found = arena.allocate<std::uint64_t>(mask_words(count));
    bytes_to_mask(picks.found, count, found);
    Vector result = gather(values_, picks.rows, count, arena);
    if (call_.arguments.size() > 2) {
      result = fill_gaps(result, found, rows_.read(*call_.arguments[2], batch), count, arena);
    } else if (count_set_bits(found, count) != count) {
      result.validity = intersect_validity(result.validity, found, count, arena);
    }
    result.validity = intersect_validity(result.validity, numbers.validity, count, arena);
    return result;
  }

 private:
  struct Picks {
    RowIndex* rows;  // Any row, where none is found.
    std::int8_t* found;
  };

  // Far enough to leave any frame, and near enough not to overflow.
  static std::int64_t limit_distance(std::int64_t distance) {
    constexpr std::int64_t kFarthest = std::int64_t{1} << 40;
    return std::clamp(distance, -kFarthest, kFarthest);
  }

  void pick_from_frames(const Frames& frames, const std::int64_t* numbers, Picks picks) const {
    const bool from_end = call_.function->kind == WindowKind::kLastValue;
    for (std::size_t i = 0; i < frames.count; ++i) {
      std::int64_t size = 0;
      for (const Ranges& piece : frames.pieces()) size += candidates_.count(piece.begin[i], piece.end[i]);
      const std::int64_t index = (from_end ? size : limit_distance(numbers[i])) - 1;
      const bool found = index >= 0 && index < size;
      picks.rows[i] = found ? candidates_.nth(frames, i, static_cast<RowIndex>(index)) : 0;
      picks.found[i] = found ? 1 : 0;
    }
  }

  void pick_neighbours(const Frames& frames, RowIndex row, const std::int64_t* offsets, Picks picks) const {
    const std::int64_t sign = call_.function->kind == WindowKind::kLag ? -1 : 1;
    const auto [begin, end] = frames.all_pieces[0];
    const std::size_t count = frames.count;
    for (std::size_t i = 0; i < count; ++i, ++row) {
      const std::int64_t step = sign * limit_distance(offsets[i]);
      const std::int64_t index = candidates_.count_before(begin[i], end[i], row, step > 0) + step - (step > 0 ? 1 : 0);
      const bool moves = step != 0 && index >= 0 && index < candidates_.count(begin[i], end[i]);
      picks.rows[i] = moves ? candidates_.nth(frames, i, static_cast<RowIndex>(index)) : row;
      picks.found[i] = moves || step == 0 ? 1 : 0;
    }
  }

  const WindowCall& call_;
  const WindowRows& rows_;
  FrameFinder frames_;
  Vector values_;
  Candidates candidates_;
};

template <typename Candidates>
std::unique_ptr<WindowEvaluator> navigate(const WindowCall& call, WindowRows& rows, Candidates candidates) {
  return std::make_unique<Navigation<Candidates>>(call, rows, std::move(candidates));
}

}  // namespace

std::unique_ptr<WindowEvaluator> make_navigation(const WindowCall& call, WindowRows& rows) {
  const std::uint64_t* taken = call.ignore_nulls ? rows.whole(*call.arguments[0]).validity : nullptr;
  if (!call.argument_order.empty()) return navigate(call, rows, CandidatesInSecondOrder(call, rows, taken));
  if (taken == nullptr) return navigate(call, rows, CandidatesInOrder(AllRows{}));
  MarkedRows marked(taken, rows.count(), rows.context().memory);
  marked.list_rows(rows.context());
  return navigate(call, rows, CandidatesInOrder(std::move(marked)));
}

}  // namespace tiercel
