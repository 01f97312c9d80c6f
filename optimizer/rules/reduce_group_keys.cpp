// Aggregate(groups: a, b)  =>  Aggregate(groups: a; b := any_value(b)),  when a is proven to determine b
// The groups are the same, and the key to hash and compare is shorter. One key always stays, because an aggregate
// without groups has a row even for no input.
#include <algorithm>
#include <numeric>

#include "optimizer/analysis/dependencies.h"
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxReducedKeys = 64;  // The search is quadratic.

// Keys that are dear to hash are tried first, so that it is a cheap one that stays.
std::vector<std::size_t> trial_order(const std::vector<Assignment>& groups) {
  std::vector<std::size_t> order(groups.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_partition(order, [&](std::size_t i) { return !groups[i].expression->type.is_integer(); });
  return order;
}

void reduce_keys(Aggregate& aggregate, const Dependencies& dependencies) {
  std::vector<Assignment>& groups = aggregate.groups;
  std::size_t remaining = groups.size();
  for (const std::size_t candidate : trial_order(groups)) {
    ColumnSet others;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (i == candidate || !groups[i].expression) continue;
      const auto column = key_column(groups[i].expression);
      if (column && equal_means_identical(groups[i].expression->type)) others.insert(*column);
    }
    ExprPtr& key = groups[candidate].expression;
    if (remaining == 1 || is_volatile(*key) || !uses_only(key, dependencies.closure(others))) continue;
    AggregateCall call = make_aggregate(builtin_functions(), "any_value", {key});
    if (call.type != key->type) continue;
    aggregate.aggregates.push_back({groups[candidate].column, std::move(call)});
    key = nullptr;
    --remaining;
  }
  std::erase_if(groups, [](const Assignment& group) { return !group.expression; });
}

}  // namespace

void reduce_group_keys(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    auto* aggregate = node->as<Aggregate>();
    if (!aggregate || aggregate->groups.size() < 2 || aggregate->groups.size() > kMaxReducedKeys) return;
    reduce_keys(*aggregate, Dependencies(*node->inputs[0], context.statistics));
  });
}

}  // namespace tiercel
