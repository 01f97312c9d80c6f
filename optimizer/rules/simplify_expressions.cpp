// Folds constants and simplifies every expression of the plan. The identities are in support/simplif*.cpp.
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"
#include "optimizer/support/simplifier.h"

namespace tiercel {

void simplify_expressions(OptimizerContext& context) {
  for_each_node(context.plan.root, [&](PlanPtr& node) {
    if (node->as<Values>()) return;  // Each is evaluated once in any case.
    for_each_expression(
        *node, [&](ExprPtr& expression) { expression = simplify(expression, context.columns, context.memory); });
  });
}

}  // namespace tiercel
