#include "execution/window/frame_states.h"

#include "types/vector_ops.h"

namespace tiercel {

FrameAccumulator::FrameAccumulator(const AggregateRows& rows, std::size_t group_count, Arena& arena)
    : rows_(rows),
      group_count_(group_count),
      arena_(arena),
      scratch_(arena.pool()),
      accumulator_(rows.kind->make({rows.arguments, arena, 0, rows.kind})) {
  accumulator_->resize(group_count);
}

void FrameAccumulator::update(const GroupedRows& groups, const Vector* arguments, const std::uint64_t* mask) {
  const std::size_t count = groups.count();
  const std::size_t taken = mask == nullptr ? count : count_set_bits(mask, count);
  if (taken == 0) return;
  auto* selected = scratch_.allocate<Vector>(rows_.values.size());
  for (std::size_t a = 0; a < rows_.values.size(); ++a) {
    Vector argument = arguments[a];
    if (!rows_.kind->takes_nulls) argument.validity = nullptr;
    selected[a] = taken == count ? argument : compress(argument, mask, count, taken, scratch_);
  }
  accumulator_->update(taken == count ? groups : groups.select(mask, taken, scratch_), selected, scratch_);
}

void FrameAccumulator::add_rows(const RowIndex* groups, const RowIndex* rows, std::size_t count) {
  scratch_.reset();
  auto* arguments = scratch_.allocate<Vector>(rows_.values.size());
  for (std::size_t a = 0; a < rows_.values.size(); ++a) arguments[a] = gather(rows_.values[a], rows, count, scratch_);
  std::uint64_t* mask = nullptr;
  if (rows_.taken != nullptr) {
    mask = scratch_.allocate<std::uint64_t>(mask_words(count));
    gather_bits(rows_.taken, rows, count, mask);
    mask[(count - 1) / 64] = word_of_rows(mask, (count - 1) / 64 * 64, count);
  }
  update(GroupedRows::scattered(count, groups), arguments, mask);
}

void FrameAccumulator::add_values(const Vector* arguments, const std::uint64_t* mask) {
  scratch_.reset();
  update(GroupedRows::one_each(group_count_, 0), arguments, mask);
}

void FrameAccumulator::merge_nodes(const RowIndex* groups, std::span<const Vector> states, const RowIndex* nodes,
                                   std::size_t count) {
  scratch_.reset();
  auto* gathered = scratch_.allocate<Vector>(states.size());
  for (std::size_t c = 0; c < states.size(); ++c) gathered[c] = gather(states[c], nodes, count, scratch_);
  accumulator_->merge(GroupedRows::scattered(count, groups), gathered, scratch_);
}

void FrameAccumulator::merge(const Vector* states) {
  scratch_.reset();
  accumulator_->merge(GroupedRows::one_each(group_count_, 0), states, scratch_);
}

void FrameAccumulator::read(Vector* states) {
  accumulator_->read(0, group_count_, states, scratch_);
  for (std::size_t c = 0; c < rows_.kind->column_count; ++c) states[c] = copy_vector(states[c], group_count_, arena_);
}

void RangeStates::read(const Frames& frames, Vector* states, Arena& arena) const {
  if (frames.piece_count == 1) return read_ranges(frames.all_pieces[0], frames.count, states, arena);
  FrameAccumulator accumulator(rows_, frames.count, arena);
  for (const Ranges& piece : frames.pieces()) {
    read_ranges(piece, frames.count, states, arena);
    accumulator.merge(states);
  }
  accumulator.read(states);
}

std::unique_ptr<RangeStates> make_range_states(AggregateRows rows, QueryContext& context) {
  if (auto totals = make_running_totals(rows, context)) return totals;
  if (context.optimizations.enabled("sliding_frames")) {
    if (auto sliding = make_sliding_states(rows, context)) return sliding;
  }
  return make_state_tree(std::move(rows), context);
}

}  // namespace tiercel
