// What one grouping computes. It never changes while rows flow, so workers share it.
//
// Rows arrive in passes. A batch of any pass starts with the keys, and updates only the accumulators of its pass: the
// operator's input is pass 0, and the output of each DISTINCT is a further one. Every pass has every group.
// A batch of partial states has the encoded keys, and then the columns of each accumulator in turn.
#pragma once

#include <optional>
#include <vector>

#include "execution/aggregate/key_codec.h"
#include "execution/query_context.h"

namespace tiercel {

struct AccumulatorPlan {
  const AccumulatorKind* kind = nullptr;
  std::vector<AggregateArgument> arguments;
  std::optional<std::size_t> pass;  // Nothing for all passes.
  // Positions in the pass's batches.
  std::vector<std::size_t> argument_columns;
  std::optional<std::size_t> filter_column;
  std::size_t first_state = 0;  // Set by the plan: the position among the state columns.
};

class GroupingPlan {
 public:
  // The two estimates may be far off.
  GroupingPlan(std::vector<AggregateArgument> keys, double expected_rows, double expected_groups,
               QueryContext& context);

  // Returns the position of its first state column. An accumulator that is there already is shared.
  std::size_t add_accumulator(AccumulatorPlan accumulator);

  QueryContext& context() const { return context_; }
  const KeyCodec& codec() const { return codec_; }
  const std::vector<AccumulatorPlan>& accumulators() const { return accumulators_; }
  std::size_t state_count() const { return state_count_; }
  // The state column that counts all the rows of a pass, if there is one.
  std::optional<std::size_t> row_count_state() const;

  // A key's values, from a batch of partial states whose words are in kInt64.
  Vector key_values(std::size_t key, const Batch& groups, Arena& arena) const;

  double expected_worker_rows() const { return expected_worker_rows_; }
  double expected_groups() const { return expected_groups_; }
  // Whether an array over the whole domain suits a worker that has so many rows and groups.
  bool suits_array(double row_count, double group_count) const;
  // Roughly the memory of a table of so many groups, and at most what the text and rows that they keep come to.
  std::size_t table_bytes(std::size_t group_count) const;
  std::size_t kept_bytes(const Arena& strings) const;
  bool follows_runs() const { return follows_runs_; }
  bool sums_in_registers() const { return sums_in_registers_; }
  bool may_bypass() const { return may_bypass_; }
  bool remembers_codes() const { return remembers_codes_; }

 private:
  QueryContext& context_;
  std::vector<AggregateArgument> keys_;
  KeyCodec codec_;
  std::vector<AccumulatorPlan> accumulators_;
  std::vector<std::vector<std::size_t>> by_first_column_;  // Their positions. Those without arguments come first.
  std::vector<std::size_t> kept_key_states_;  // For a key that cannot be decoded, where its first value is kept.
  std::size_t state_count_ = 0;
  std::size_t group_bytes_ = 1;  // Roughly, in an array.
  std::size_t max_array_bytes_;
  bool holds_rows_ = false;
  double expected_worker_rows_;
  double expected_groups_;
  bool uses_arrays_;
  bool follows_runs_;
  bool sums_in_registers_;
  bool may_bypass_;
  bool remembers_codes_;
};

}  // namespace tiercel
