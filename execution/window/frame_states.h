// The states that an accumulator would have after the rows of each frame, without showing it all of those rows.
//
// Any kind of accumulator works, through a tree of merged states. make_range_states() is where a kind gets something
// quicker. One whose states are too large to merge, such as a quantile's, can pick from a SecondOrder instead.
#pragma once

#include "execution/window/frames.h"
#include "functions/aggregate/accumulator.h"

namespace tiercel {

// What one accumulator reads. Everything that it points to outlives its users.
struct AggregateRows {
  const AccumulatorKind* kind;
  std::span<const AggregateArgument> arguments;
  std::vector<Vector> values;  // The whole of each argument, in its layout.
  const std::uint64_t* taken;  // The rows that pass the filter and have no NULL to skip. Null for all.
  std::size_t count;
};

// An accumulator with a group for each frame of a batch.
class FrameAccumulator {
 public:
  // The text of the states goes to `arena`.
  FrameAccumulator(const AggregateRows& rows, std::size_t group_count, Arena& arena);

  // Gives group groups[i] row rows[i], if that is taken. Up to kBatchRows of them.
  void add_rows(const RowIndex* groups, const RowIndex* rows, std::size_t count);
  // Gives each group of the mask, or all if that is null, one row with these arguments.
  void add_values(const Vector* arguments, const std::uint64_t* mask);
  // Gives group groups[i] row nodes[i] of the columns of states.
  void merge_nodes(const RowIndex* groups, std::span<const Vector> states, const RowIndex* nodes, std::size_t count);
  // One state for each group.
  void merge(const Vector* states);
  // Copies the states to the arena.
  void read(Vector* states);

 private:
  void update(const GroupedRows& groups, const Vector* arguments, const std::uint64_t* mask);

  const AggregateRows& rows_;
  std::size_t group_count_;
  Arena& arena_;
  Arena scratch_;
  std::unique_ptr<Accumulator> accumulator_;
};

// Both set the kind's columns of `states`, in `arena`. Workers call them at once.
class FrameStates {
 public:
  virtual ~FrameStates() = default;
  virtual void read(const Frames& frames, Vector* states, Arena& arena) const = 0;
};

class RangeStates : public FrameStates {
 public:
  explicit RangeStates(AggregateRows rows) : rows_(std::move(rows)) {}

  // Merges the states of the pieces.
  void read(const Frames& frames, Vector* states, Arena& arena) const final;
  virtual void read_ranges(const Ranges& ranges, std::size_t count, Vector* states, Arena& arena) const = 0;

 protected:
  const AggregateRows rows_;
};

std::unique_ptr<RangeStates> make_range_states(AggregateRows rows, QueryContext& context);

// Each is in the file of its name. The first two return null for a kind or a lane that they do not know.
std::unique_ptr<RangeStates> make_running_totals(const AggregateRows& rows, QueryContext& context);
std::unique_ptr<RangeStates> make_sliding_states(const AggregateRows& rows, QueryContext& context);
std::unique_ptr<RangeStates> make_state_tree(AggregateRows rows, QueryContext& context);

// Takes the first row of each value in a frame. repeats[row] is 1 more than the last earlier row with the
// same arguments, or 0.
std::unique_ptr<FrameStates> make_distinct_states(AggregateRows rows, std::span<const RowIndex> repeats,
                                                  QueryContext& context);

// Lists the rows of each frame: sorted by `order`, and only the first of each tie in `values`. Either may be null.
class SecondOrder;
std::unique_ptr<FrameStates> make_listed_states(AggregateRows rows, const SecondOrder* values, const SecondOrder* order,
                                                QueryContext& context);

}  // namespace tiercel
