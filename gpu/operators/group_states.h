// The states that a grouping keeps for its aggregates, and the code that feeds and finishes them. Aggregates share what
// they can. All are sums or maxima, so rows may come in any order.
//
// A grouping may read its input more than once: each DISTINCT argument has a *pass* of its own.
#pragma once

#include "expression/aggregate_call.h"
#include "gpu/codegen/kernel_writer.h"

namespace tiercel::gpu {

struct AggregateInput {
  ExprPtr argument;  // NULL where a FILTER is not TRUE. Null for all rows.
  std::size_t pass = 0;
  Int128 max_rows = 0;
};

// The argument of an AggregateInput.
ExprPtr filtered_argument(const AggregateCall& call);

class GroupStates {
 public:
  // Writes an aggregate's result, given source text for a pointer to the states.
  using Finish = std::function<Scalar(KernelWriter&, const std::string& states)>;

  struct Result {
    Finish finish;
    bool may_stall = false;
  };

  // `may_be_empty` says that a group can have no rows.
  GroupStates(const ColumnTable& columns, bool may_be_empty) : columns_(columns), may_be_empty_(may_be_empty) {}

  // Throws NotOnDevice. The caller has shown that all values of an any_value are equal within a group.
  Result add(const AggregateCall& call, const AggregateInput& input, const ValueFacts& result_facts);
  // The word of a state that is not zero in any group with a row.
  std::size_t add_presence();

  std::size_t word_count() const { return word_count_; }
  // Each with a comma before it: the types of the states, and what a row adds to them in a pass.
  std::string types() const;
  std::string write_values(KernelWriter& writer, std::size_t pass) const;

 private:
  enum class Kind : std::uint8_t { kCount, kSum, kWideSum, kRealSum, kMinimum, kMaximum, kLowWord, kHighWord };

  struct State {
    Kind kind;
    AggregateInput input;
    std::size_t offset;
  };

  std::size_t add_state(Kind kind, const AggregateInput& input);
  std::size_t add_count(AggregateInput input);
  Finish add_sum(const AggregateInput& input, const IntegerRange& bound);
  Finish add_extreme(const AggregateInput& input, bool is_minimum);
  Finish add_common_value(const AggregateInput& input);
  Result add_mean(const AggregateCall& call, const AggregateInput& input);
  // Makes the result NULL for a group that has no value.
  Finish null_if_empty(Finish finish, const AggregateInput& input);
  static std::string write_value(KernelWriter& writer, const State& state);

  const ColumnTable& columns_;
  bool may_be_empty_;
  std::vector<State> states_;
  std::size_t word_count_ = 0;
};

}  // namespace tiercel::gpu
