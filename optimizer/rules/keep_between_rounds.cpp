// Marks the largest parts of a recursion's step that are the same in every round, so that they are computed once.
//
// A join of such a part with one that varies is turned so that the fixed side builds, whatever their sizes. Its table
// then serves all rounds, and a round costs what its own rows do.
#include <algorithm>
#include <limits>
#include <unordered_set>

#include "common/system.h"
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"

namespace tiercel {
namespace {

class StepMarker {
 public:
  explicit StepMarker(std::uint32_t id) : id_(id), recursion_depths_{{id, 0}} {}

  void run(PlanNode& step) {
    survey(step, 1);
    mark(step, false);
  }

 private:
  using Depths = std::unordered_map<std::uint32_t, std::size_t>;
  static constexpr std::size_t kOutsideStep = std::numeric_limits<std::size_t>::max();

  static std::size_t depth_of(const Depths& depths, std::uint32_t id) {
    const auto found = depths.find(id);
    return found == depths.end() ? kOutsideStep : found->second;
  }

  // Returns the depth of the highest node of the step whose rows this one reads through a scan. The recursion has 0.
  std::size_t survey(PlanNode& node, std::size_t depth) {
    check_stack_space();
    if (node.kept_by) return kOutsideStep;
    if (const auto* share = node.as<Share>()) share_depths_[share->id] = depth;
    if (const auto* recursion = node.as<Recursion>()) recursion_depths_[recursion->id] = depth;
    std::size_t highest = kOutsideStep;
    if (const auto* shared = node.as<SharedScan>()) highest = depth_of(share_depths_, shared->id);
    if (const auto* working = node.as<WorkingScan>()) highest = depth_of(recursion_depths_, working->id);
    for_each_expression(node, [&](ExprPtr& expression) {
      if (is_volatile(*expression)) highest = 0;
    });
    for (const PlanPtr& input : node.inputs) highest = std::min(highest, survey(*input, depth + 1));
    if (highest < depth) varying_.insert(&node);
    return highest;
  }

  bool varies(const PlanNode& node) const { return varying_.contains(&node); }

  // Turned any other way, the join would have to note which rows of its table each round has matched.
  static bool is_worth_turning(const Join& join) {
    return join.kind == JoinKind::kInner || join.kind == JoinKind::kRight || join.kind == JoinKind::kRightSemi ||
           join.kind == JoinKind::kRightAnti;
  }

  void mark(PlanNode& node, bool builds) {
    check_stack_space();
    if (!varies(node)) {
      if (!node.kept_by && (builds || !node.inputs.empty())) node.kept_by = id_;
      return;
    }
    const auto* join = node.as<Join>();
    if (join && is_worth_turning(*join) && !varies(*node.inputs[0]) && varies(*node.inputs[1])) swap_inputs(node);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) mark(*node.inputs[i], join && i == 1);
  }

  std::uint32_t id_;
  Depths recursion_depths_;
  Depths share_depths_;
  std::unordered_set<const PlanNode*> varying_;
};

// From the top down, so that the outermost recursion that can keep a part does.
void mark_steps(PlanNode& node) {
  check_stack_space();
  if (const auto* recursion = node.as<Recursion>()) StepMarker(recursion->id).run(*node.inputs[1]);
  for (const PlanPtr& input : node.inputs) mark_steps(*input);
}

}  // namespace

void keep_between_rounds(OptimizerContext& context) { mark_steps(*context.plan.root); }

}  // namespace tiercel
