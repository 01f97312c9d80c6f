// An Aggregate node, taken apart into the expressions to evaluate, the groupings that they feed, and the way from
// merged states to the node's outputs.
//
// A DISTINCT aggregate is two groupings in a row. The first has the arguments and the filter as further keys and no
// accumulators; its groups are a pass into the main grouping.
#pragma once

#include <deque>

#include <unordered_map>

#include "execution/aggregate/grouping_plan.h"
#include "expression/aggregate_arguments.h"
#include "plan/plan.h"

namespace tiercel {

class AggregationPlan {
 public:
  struct Distinct {
    std::vector<std::size_t> columns;  // Its keys, as positions among the expressions.
    GroupingPlan grouping;
  };

  AggregationPlan(const PlanNode& node, QueryContext& context);

  // The group keys come first. Their values are the batches of pass 0.
  const ExprList& expressions() const { return expressions_; }
  const GroupingPlan& main() const { return main_; }
  // The groups of distincts()[i] are pass i + 1.
  const std::deque<Distinct>& distincts() const { return distincts_; }
  // False if the passes of the distincts bring all that the main grouping needs.
  bool needs_first_pass() const { return has_plain_aggregate_ || distincts_.empty(); }

  // The node's outputs, from a batch of merged states.
  void finish(const Batch& groups, Batch& output, Arena& arena) const;

 private:
  struct Output {
    std::optional<std::size_t> key;  // Otherwise it is an aggregate.
    std::vector<AggregateArgument> arguments;
    decltype(AggregateRecipe::finish) finish;
    Value parameter;
    std::vector<std::size_t> states;
    std::optional<std::size_t> row_count_state;  // Set if the result is NULL where this is 0.
  };

  std::vector<AggregateArgument> describe_all(const ExprList& expressions) const;
  std::size_t position_of(const ExprPtr& expression);
  Output plan_aggregate(const AggregateCall& call);
  AccumulatorPlan plan_rows(const AggregateCall& call, const AggregateParts& parts);
  void route_through_distinct(AccumulatorPlan& rows);
  std::size_t add_accumulator(const AccumulatorKind& kind, AccumulatorPlan rows);
  Vector finish_aggregate(const Output& output, const Batch& groups, Arena& arena) const;

  QueryContext& context_;
  double expected_rows_;
  ExprList expressions_;
  std::unordered_multimap<std::uint64_t, std::size_t> positions_by_hash_;
  GroupingPlan main_;
  std::deque<Distinct> distincts_;
  std::vector<Output> outputs_;
  bool has_plain_aggregate_ = false;
};

}  // namespace tiercel
