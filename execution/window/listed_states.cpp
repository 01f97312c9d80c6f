// Shows the accumulator the rows of each frame one by one. It is for an aggregate that depends on their order or holds
// them, whose result tends to be as large as the frame.
#include <algorithm>

#include "execution/window/frame_states.h"
#include "execution/window/pair_queue.h"
#include "execution/window/second_order.h"
#include "functions/aggregate/group_array.h"

namespace tiercel {
namespace {

void sort_rows(std::span<RowIndex> rows, const SecondOrder& order) {
  for (RowIndex& row : rows) row = order.place_of(row);
  std::ranges::sort(rows);
  for (RowIndex& place : rows) place = order.row_at(place);
}

class ListedStates final : public FrameStates {
 public:
  ListedStates(AggregateRows rows, const SecondOrder* values, const SecondOrder* order, QueryContext& context)
      : rows_(std::move(rows)), values_(values), order_(order), context_(context) {}

  void read(const Frames& frames, Vector* states, Arena& arena) const override {
    FrameAccumulator accumulator(rows_, frames.count, arena);
    const auto add = [&](const RowIndex* groups, const RowIndex* rows, std::size_t count) {
      accumulator.add_rows(groups, rows, count);
    };
    PairQueue queue(add, arena);
    GroupArray<RowIndex> room(context_.memory);
    for (std::size_t i = 0; i < frames.count; ++i) {
      context_.check_interrupt();
      for (const RowIndex row : list(frames, i, room)) queue.push(i, row);
    }
    queue.flush();
    accumulator.read(states);
  }

 private:
  std::span<RowIndex> list(const Frames& frames, std::size_t frame, GroupArray<RowIndex>& room) const {
    std::size_t count = 0;
    for (const Ranges& piece : frames.pieces()) {
      room.resize(count + piece.end[frame] - piece.begin[frame]);
      for (RowIndex row = piece.begin[frame]; row < piece.end[frame]; ++row) {
        if (rows_.taken == nullptr || test_bit(rows_.taken, row)) room.data()[count++] = row;
      }
    }
    std::span<RowIndex> rows(room.data(), count);
    if (values_ != nullptr) {
      sort_rows(rows, *values_);
      const auto value_of = [&](RowIndex row) { return values_->ties().count_before(values_->place_of(row) + 1); };
      rows = rows.first(count - std::ranges::unique(rows, {}, value_of).size());
    }
    if (order_ != nullptr) {
      sort_rows(rows, *order_);
    } else if (values_ != nullptr) {
      std::ranges::sort(rows);
    }
    return rows;
  }

  AggregateRows rows_;
  const SecondOrder* values_;
  const SecondOrder* order_;
  QueryContext& context_;
};

}  // namespace

std::unique_ptr<FrameStates> make_listed_states(AggregateRows rows, const SecondOrder* values, const SecondOrder* order,
                                                QueryContext& context) {
  return std::make_unique<ListedStates>(std::move(rows), values, order, context);
}

}  // namespace tiercel
