// Filter(p)(L join R)  =>  L join(p) R,  if p has an inequality between the sides
//
// A condition that can fail, such as a.t < b.t + b.span, waits above the joins until they are ordered. Inside the join
// it keeps its place after the other conditions, and a sorted build side can answer it.
#include <algorithm>

#include "optimizer/passes.h"
#include "optimizer/support/joins.h"
#include "plan/join_inequality.h"

namespace tiercel {

void join_on_filtered_inequalities(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    const auto* filter = node->as<Filter>();
    auto* join = filter ? node->inputs[0]->as<Join>() : nullptr;
    if (!join || join->kind != JoinKind::kInner) return;
    const ColumnList left = available_columns(*node->inputs[0]->inputs[0]);
    const ColumnList right = available_columns(*node->inputs[0]->inputs[1]);
    const auto is_between_sides = [&](const ExprPtr& c) { return as_join_inequality(c, left, right).has_value(); };
    if (std::ranges::none_of(filter->conditions, is_between_sides)) return;
    join->conditions.insert(join->conditions.end(), filter->conditions.begin(), filter->conditions.end());
    replace_with_input(node);
    node->estimated_rows = 0;
  });
}

}  // namespace tiercel
