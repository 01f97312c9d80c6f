// Gives joins and filters the form that the other passes expect: conditions are conjuncts, equalities between the two
// sides are keys, and the side whose rows are kept is the left.
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"

namespace tiercel {

void normalize_joins(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (auto* filter = node->as<Filter>()) {
      for (const ExprPtr& condition : std::exchange(filter->conditions, {})) {
        append_conjuncts(condition, filter->conditions);
      }
      if (filter->conditions.empty()) replace_with_input(node);
    } else if (const auto* join = node->as<Join>()) {
      if (!passes_columns(*node, 0) && join->kind != JoinKind::kFull) swap_inputs(*node);
      extract_keys(*node, context.columns);
    }
  });
}

}  // namespace tiercel
