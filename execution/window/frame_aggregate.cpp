// Any aggregate over frames: the states of its recipe's accumulators for each frame, and then its finishing step.
#include <algorithm>

#include "execution/aggregate/key_kernels.h"
#include "execution/aggregate/query_tasks.h"
#include "execution/sort/row_chunks.h"
#include "execution/window/frame_states.h"
#include "execution/window/frame_statistics.h"
#include "execution/window/second_order.h"
#include "expression/aggregate_arguments.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Leaves out each frame that equals the one before it. Returns, for each of the former frames, which one it now is.
const RowIndex* remove_repeats(Frames& frames, Arena& arena) {
  auto* is_new = arena.allocate_zeroed<std::int8_t>(frames.count);
  const std::size_t count = frames.count;
  for (const auto [begin, end] : frames.pieces()) {
    for (std::size_t i = 1; i < count; ++i)
      is_new[i] |= ((begin[i] ^ begin[i - 1]) | (end[i] ^ end[i - 1])) != 0 ? 1 : 0;
  }
  is_new[0] = 1;
  auto* mask = arena.allocate<std::uint64_t>(mask_words(count));
  bytes_to_mask(is_new, count, mask);
  const std::size_t kept = count_set_bits(mask, count);
  if (kept > count / 2) return nullptr;

  const auto keep = [&](const RowIndex*& places) {
    places = compress({.data = places, .lane = Lane::kInt32}, mask, count, kept, arena).values<RowIndex>();
  };
  for (Ranges& piece : std::span(frames.all_pieces).first(frames.piece_count)) {
    keep(piece.begin);
    keep(piece.end);
  }
  frames.count = kept;
  auto* numbers = arena.allocate<RowIndex>(count);
  numbers[0] = 0;
  for (std::size_t i = 1; i < count; ++i) numbers[i] = numbers[i - 1] + static_cast<RowIndex>(is_new[i] != 0);
  return numbers;
}

class FrameAggregate final : public WindowEvaluator {
 public:
  FrameAggregate(const WindowCall& call, WindowRows& rows)
      : call_(call), rows_(rows), context_(rows.context()), frames_(call, rows), arena_(context_.memory) {
    const AggregateParts parts(*call.aggregate, call.arguments);
    arguments_ = parts.describe(&context_.columns);
    parameter_ = parts.parameter.value_or(Value());
    for (const ExprPtr& argument : parts.own) values_.push_back(rows.whole(*argument));
    recipe_ = call.aggregate->choose(arguments_).value();
    passing_ = rows_passing_filter(call, rows, arena_);
    if (!call.argument_order.empty()) order_.emplace(call.argument_order, rows);
    if (call.distinct && !call.aggregate->ignores_duplicates) prepare_distinct();

    std::vector<const AccumulatorKind*>& kinds = recipe_.accumulators;
    if (recipe_.null_if_empty && std::ranges::count(kinds, &kRowCount) == 0) kinds.push_back(&kRowCount);
    for (const AccumulatorKind* kind : kinds) {
      if (kind == &kRowCount) count_column_ = column_count_;
      column_count_ += kind->column_count;
      states_.push_back(make_states(*kind));
    }
  }

  Vector evaluate(const WindowBatch& batch) const override {
    Arena& arena = batch.arena;
    Frames frames = frames_.find(batch);
    const RowIndex* frame_of_row = remove_repeats(frames, arena);
    auto* states = arena.allocate<Vector>(column_count_);
    for (std::size_t i = 0, column = 0; i < states_.size(); column += recipe_.accumulators[i++]->column_count) {
      states_[i]->read(frames, states + column, arena);
    }
    const QueryTasks tasks(context_);
    Vector result = recipe_.finish({arguments_, states, frames.count, arena, &parameter_, &tasks});
    if (recipe_.null_if_empty) {
      auto* has_rows = arena.allocate<std::uint64_t>(mask_words(frames.count));
      mark_nonzero(states[count_column_], frames.count, has_rows, arena);
      if (count_set_bits(has_rows, frames.count) != frames.count)
        result.validity = intersect_validity(result.validity, has_rows, frames.count, arena);
    }
    // An accumulator's text is in the batch's arena.
    if (!result.is_dictionary()) result.stable = false;
    return frame_of_row != nullptr ? gather(result, frame_of_row, batch.count, arena) : result;
  }

 private:
  bool lists_frames() const {
    return order_ || std::ranges::any_of(recipe_.accumulators, &AccumulatorKind::holds_rows);
  }

  void prepare_distinct() {
    std::vector<OrderExpression> keys;
    for (const ExprPtr& argument : call_.arguments) keys.push_back({argument});
    if (call_.filter) keys.push_back({call_.filter});
    const SecondOrder& by_value = by_value_.emplace(keys, rows_);
    if (lists_frames()) return;

    const std::size_t count = rows_.count();
    auto* repeats = arena_.allocate<RowIndex>(count);
    RowChunks(count).for_each(context_, [&](const RowChunks::Chunk& chunk) {
      for (auto place = static_cast<RowIndex>(chunk.first_row); place < chunk.first_row + chunk.row_count; ++place) {
        repeats[by_value.row_at(place)] = by_value.ties().contains(place) ? 0 : by_value.row_at(place - 1) + 1;
      }
    });
    by_value_.reset();
    if (call_.frame.start == FrameBound::kUnboundedPreceding && call_.frame.exclusion == FrameExclusion::kNoOthers) {
      passing_ = intersect_validity(passing_, mark_first_in_partition(repeats), count, arena_);
    } else {
      repeats_ = {repeats, count};
    }
  }

  const std::uint64_t* mark_first_in_partition(const RowIndex* repeats) {
    auto* firsts = arena_.allocate<std::uint64_t>(mask_words(rows_.count()));
    RowChunks(rows_.count()).for_each(context_, [&](const RowChunks::Chunk& chunk) {
      Arena scratch(context_.memory);
      const Ranges partitions = rows_.partitions().runs(chunk.first_row, chunk.row_count, scratch);
      auto* flags = scratch.allocate<std::int8_t>(chunk.row_count);
      for (std::size_t i = 0; i < chunk.row_count; ++i)
        flags[i] = repeats[chunk.first_row + i] <= partitions.begin[i] ? 1 : 0;
      bytes_to_mask(flags, chunk.row_count, firsts + chunk.first_row / 64);
    });
    return firsts;
  }

  std::unique_ptr<FrameStates> make_states(const AccumulatorKind& kind) {
    AggregateRows rows{&kind, arguments_, values_, passing_, rows_.count()};
    for (const Vector& values : values_) {
      if (!kind.takes_nulls) rows.taken = intersect_validity(rows.taken, values.validity, rows.count, arena_);
    }
    if (&kind == &kRowCount) rows.values.clear();
    if (lists_frames()) {
      return make_listed_states(std::move(rows), by_value_ ? &*by_value_ : nullptr, order_ ? &*order_ : nullptr,
                                context_);
    }
    if (!repeats_.empty()) return make_distinct_states(std::move(rows), repeats_, context_);
    return make_range_states(std::move(rows), context_);
  }

  const WindowCall& call_;
  WindowRows& rows_;
  QueryContext& context_;
  FrameFinder frames_;
  Arena arena_;
  std::vector<AggregateArgument> arguments_;
  Value parameter_;
  std::vector<Vector> values_;
  AggregateRecipe recipe_;
  const std::uint64_t* passing_ = nullptr;  // The rows that count, NULLs aside. Null for all.
  std::optional<SecondOrder> order_;
  // For DISTINCT, one of these is set, unless `passing_` has dealt with it.
  std::optional<SecondOrder> by_value_;
  std::span<const RowIndex> repeats_;
  std::vector<std::unique_ptr<FrameStates>> states_;  // For each accumulator of the recipe.
  std::size_t column_count_ = 0;
  std::size_t count_column_ = 0;
};

}  // namespace

const std::uint64_t* rows_passing_filter(const WindowCall& call, WindowRows& rows, Arena& arena) {
  if (!call.filter) return nullptr;
  const Vector condition = rows.whole(*call.filter);
  auto* mask = arena.allocate<std::uint64_t>(mask_words(rows.count()));
  mark_nonzero(condition, rows.count(), mask, arena);
  intersect_mask(mask, condition.validity, rows.count());
  return mask;
}

const std::uint64_t* rows_with_values(const WindowCall& call, WindowRows& rows, Arena& arena) {
  return intersect_validity(rows_passing_filter(call, rows, arena), rows.whole(*call.arguments[0]).validity,
                            rows.count(), arena);
}

std::unique_ptr<WindowEvaluator> make_frame_aggregate(const WindowCall& call, WindowRows& rows) {
  if (rows.context().optimizations.enabled("moving_statistics")) {
    if (auto quantile = make_moving_quantile(call, rows)) return quantile;
    if (auto frequencies = make_moving_frequencies(call, rows)) return frequencies;
  }
  return std::make_unique<FrameAggregate>(call, rows);
}

}  // namespace tiercel
