// Aggregate(a := f(x), b := f(x))  =>  Project(b := a)(Aggregate(a := f(x)))
// count(x) of an x that is never NULL becomes count(*) first, which reads no column.
#include <algorithm>

#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

bool same_call(const AggregateCall& a, const AggregateCall& b) {
  const auto same = [](const ExprPtr& x, const ExprPtr& y) {
    return x && y ? same_expression(*x, *y) && !is_volatile(*x) : x == y;
  };
  return a.function == b.function && a.distinct == b.distinct && same(a.filter, b.filter) &&
         std::ranges::equal(a.arguments, b.arguments, same);
}

std::uint64_t hash_call(const AggregateCall& call) {
  std::uint64_t hash = call.filter ? hash_expression(*call.filter) : 0;
  for (const ExprPtr& argument : call.arguments) hash = hash * 31 + hash_expression(*argument);
  return hash;
}

void count_rows_if_never_null(AggregateCall& call, const ColumnTable& columns) {
  if (function_name(call) != "count" || call.distinct || is_pinned(call.arguments[0], columns)) return;
  if (derive_facts(*call.arguments[0], columns).nullable) return;
  ExprPtr filter = std::move(call.filter);
  call = make_aggregate(builtin_functions(), "count_star", {});
  call.filter = std::move(filter);
}

void merge_calls(PlanPtr& node, const ColumnTable& columns) {
  std::vector<AggregateOutput>& kept = node->as<Aggregate>()->aggregates;
  std::unordered_multimap<std::uint64_t, std::size_t> positions;
  std::vector<Assignment> aliases;
  for (AggregateOutput& output : std::exchange(kept, {})) {
    count_rows_if_never_null(output.call, columns);
    const std::uint64_t hash = hash_call(output.call);
    const auto [first, last] = positions.equal_range(hash);
    const auto twin =
        std::find_if(first, last, [&](const auto& entry) { return same_call(kept[entry.second].call, output.call); });
    if (twin != last) {
      aliases.push_back({output.column, columns.reference(kept[twin->second].column)});
    } else {
      positions.emplace(hash, kept.size());
      kept.push_back(std::move(output));
    }
  }
  add_project(node, std::move(aliases));
}

}  // namespace

void merge_aggregates(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (node->as<Aggregate>()) merge_calls(node, context.columns);
  });
}

}  // namespace tiercel
