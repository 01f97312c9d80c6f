// Window(P, aggregates of whole partitions)(X)  =>  Share(X, X join(P IS NOT DISTINCT FROM P') Aggregate(P')(X))
// Grouping needs no sort, and the rows keep their order because they probe. The joins are ordered by now, so they stay
// on that side.
#include <algorithm>

#include "optimizer/passes.h"
#include "optimizer/support/sharing.h"

namespace tiercel {
namespace {

constexpr const char* kName = "window rows";

bool can_group(const Window& window) {
  return window.order.empty() && std::ranges::all_of(window.outputs, [](const WindowOutput& output) {
           return output.call.frame == FrameShape::whole_partition() && ignores_order(output.call);
         });
}

void group(PlanPtr& node, std::uint32_t share_id, OptimizerContext& context) {
  ColumnTable& columns = context.columns;
  PlanPtr& rows = node->inputs[0];
  PlanPtr definition = detach_definition(rows, share_id, kName, columns);
  SharedScan second_scan = *rows->as<SharedScan>();
  Renaming copies;
  for (SharedColumn& scanned : second_scan.columns) {
    context.estimator.copy_estimate(scanned.column, scanned.definition);
    const ColumnId copy = copy_column(columns, scanned.column);
    copies.emplace(std::exchange(scanned.column, copy), copy);
  }

  Window& window = *node->as<Window>();
  Aggregate aggregate;
  Join join;
  for (const ColumnId key : window.partition) {
    aggregate.groups.push_back(assign_new_column(columns, columns.reference(copies.at(key))));
    join.keys.push_back(
        {columns.reference(key), columns.reference(aggregate.groups.back().column), /*nulls_equal=*/true});
  }
  for (const auto& [column, call] : window.outputs) aggregate.aggregates.push_back({column, as_aggregate_call(call)});
  PlanPtr groups = make_plan(std::move(aggregate), make_plan(std::move(second_scan)));
  rename_used_columns(*groups, copies);
  node =
      make_plan(Share{share_id}, std::move(definition), make_plan(std::move(join), std::move(rows), std::move(groups)));
}

}  // namespace

void group_whole_partitions(OptimizerContext& context) {
  std::optional<std::uint32_t> share_id;
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (const auto* window = node->as<Window>(); !window || !can_group(*window)) return;
    share_id = share_id ? *share_id + 1 : first_free_share_id(context.plan.root);
    group(node, *share_id, context);
  });
}

}  // namespace tiercel
