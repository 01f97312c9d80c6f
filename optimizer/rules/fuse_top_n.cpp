// Limit(Project(x))                       =>  Project(Limit(x))
// Limit(count, offset) over Sort(keys)    =>  TopN(keys, count, offset)
// Each worker of a top-N holds count + offset rows, so a large limit keeps the sort.
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

constexpr std::uint64_t kMaxTopNRows = 100'000;

// Returns where the limit is afterwards.
PlanPtr& sink_below_projections(PlanPtr& limit_node) {
  PlanPtr* place = &limit_node;
  while ((*place)->inputs[0]->as<Project>()) {
    PlanNode& upper = **place;
    std::swap(upper.operation, upper.inputs[0]->operation);
    upper.inputs[0]->estimated_rows = upper.estimated_rows;
    place = &upper.inputs[0];
  }
  return *place;
}

void fuse(PlanNode& node) {
  const Limit limit = *node.as<Limit>();
  auto* sort = node.inputs[0]->as<Sort>();
  if (!sort || !limit.count || *limit.count > kMaxTopNRows || limit.offset > kMaxTopNRows - *limit.count) return;
  node.operation = TopN{std::move(sort->keys), *limit.count, limit.offset};
  replace_with_input(node.inputs[0]);
}

}  // namespace

void fuse_top_n(OptimizerContext& context) {
  for_each_node(context.plan.root, [](PlanPtr& node) {
    if (const auto* limit = node->as<Limit>(); limit && limit->partition.empty()) fuse(*sink_below_projections(node));
  });
}

}  // namespace tiercel
