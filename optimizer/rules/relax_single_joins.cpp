// Single join  =>  left join, when no row can have a second match
//              =>  inner join, when every row has exactly one
// Unlike a single join, these can be reordered and can build on either side.
#include "optimizer/analysis/dependencies.h"
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"

namespace tiercel {

void relax_single_joins(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    auto* join = node->as<Join>();
    if (!join || join->kind != JoinKind::kSingle) return;
    if (join->keys.empty() && join->conditions.empty() && yields_one_row(*node->inputs[1])) {
      join->kind = JoinKind::kInner;
      add_project(node, take_extensions(*join, available_set(*node->inputs[1]), context.columns));
    } else if (matches_at_most_once(*node, 1, context.statistics)) {
      join->kind = JoinKind::kLeft;
    }
  });
}

}  // namespace tiercel
