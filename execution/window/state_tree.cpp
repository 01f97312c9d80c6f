// A segment tree of partial states, for any accumulator. A range is a few nodes of each level, which are merged from
// left to right, a level at a time for all ranges of a batch.
#include <algorithm>

#include "execution/sort/sorted_rows.h"
#include "execution/window/frame_states.h"
#include "execution/window/pair_queue.h"

namespace tiercel {
namespace {

constexpr std::size_t kFanOut = 4;

class StateTree final : public RangeStates {
 public:
  StateTree(AggregateRows rows, QueryContext& context) : RangeStates(std::move(rows)), arena_(context.memory) {
    for (std::size_t size = rows_.count / kFanOut; size != 0; size /= kFanOut) add_level(size, context);
  }

  void read_ranges(const Ranges& ranges, std::size_t count, Vector* states, Arena& arena) const override {
    FrameAccumulator accumulator(rows_, count, arena);
    std::vector<Ranges> right_parts;
    for (Ranges rest = ranges; !std::equal(rest.begin, rest.begin + count, rest.end);) {
      auto* left_end = arena.allocate<RowIndex>(count);
      auto* right_begin = arena.allocate<RowIndex>(count);
      auto* parent_begin = arena.allocate<RowIndex>(count);
      auto* parent_end = arena.allocate<RowIndex>(count);
      for (std::size_t i = 0; i < count; ++i) {
        parent_begin[i] = static_cast<RowIndex>((rest.begin[i] + kFanOut - 1) / kFanOut);
        parent_end[i] = std::max<RowIndex>(parent_begin[i], rest.end[i] / kFanOut);
        left_end[i] = static_cast<RowIndex>(std::min<std::size_t>(parent_begin[i] * kFanOut, rest.end[i]));
        right_begin[i] = static_cast<RowIndex>(std::min<std::size_t>(parent_end[i] * kFanOut, rest.end[i]));
      }
      add_nodes(right_parts.size(), {rest.begin, left_end}, count, accumulator, arena);
      right_parts.push_back({right_begin, rest.end});
      rest = {parent_begin, parent_end};
    }
    for (std::size_t level = right_parts.size(); level-- > 0;)
      add_nodes(level, right_parts[level], count, accumulator, arena);
    accumulator.read(states);
  }

 private:
  // Level 0 is the rows.
  void add_nodes(std::size_t level, const Ranges& nodes, std::size_t count, FrameAccumulator& accumulator,
                 Arena& arena) const {
    const auto add = [&](const RowIndex* groups, const RowIndex* items, std::size_t item_count) {
      level == 0 ? accumulator.add_rows(groups, items, item_count)
                 : accumulator.merge_nodes(groups, levels_[level - 1], items, item_count);
    };
    PairQueue queue(add, arena);
    for (std::size_t i = 0; i < count; ++i) {
      for (RowIndex node = nodes.begin[i]; node < nodes.end[i]; ++node) queue.push(i, node);
    }
    queue.flush();
  }

  void add_level(std::size_t size, QueryContext& context) {
    std::vector<Batch> batches((size + kBatchRows - 1) / kBatchRows);
    while (worker_arenas_.size() < std::min(batches.size(), context.scheduler.thread_count()))
      worker_arenas_.emplace_back(context.memory);
    context.scheduler.parallel_for(batches.size(), [&](std::size_t index, std::size_t worker) {
      context.check_interrupt();
      const std::size_t first = index * kBatchRows;
      const std::size_t count = std::min(kBatchRows, size - first);
      Arena scratch(context.memory);
      auto* edges = scratch.allocate<RowIndex>(count + 1);
      for (std::size_t i = 0; i <= count; ++i) edges[i] = static_cast<RowIndex>((first + i) * kFanOut);
      FrameAccumulator accumulator(rows_, count, worker_arenas_[worker]);
      add_nodes(levels_.size(), {edges, edges + 1}, count, accumulator, scratch);
      batches[index] = {std::vector<Vector>(rows_.kind->column_count), count};
      accumulator.read(batches[index].columns.data());
    });
    std::vector<ColumnLayout> layouts(rows_.kind->column_count);
    for (const Batch& batch : batches) {
      for (std::size_t c = 0; c < layouts.size(); ++c)
        layouts[c].lane = std::max(layouts[c].lane, batch.columns[c].value_lane());
    }
    levels_.push_back(join_batches(batches, layouts, size, arena_, context));
  }

  Arena arena_;
  std::vector<Arena> worker_arenas_;         // They hold the text of the states.
  std::vector<std::vector<Vector>> levels_;  // From level 1 up: a node for each kFanOut of the level below.
};

}  // namespace

std::unique_ptr<RangeStates> make_state_tree(AggregateRows rows, QueryContext& context) {
  return std::make_unique<StateTree>(std::move(rows), context);
}

}  // namespace tiercel
