// Takes each run of joins apart, finds the cheapest tree over its leaves, and puts it together again. The tree also
// says which side of each join builds. A join that cannot move still builds on its smaller side.
#include <algorithm>

#include "common/system.h"
#include "optimizer/join_order/join_search.h"
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"

namespace tiercel {
namespace {

class TreeBuilder {
 public:
  TreeBuilder(JoinGraph& graph, const JoinTree& tree, const ColumnTable& columns)
      : graph_(graph), tree_(tree), columns_(columns) {
    // The graph needs its leaves to count rows, and building takes them away.
    for (const auto& [set, build] : tree) rows_.emplace(set, graph.rows(set));
  }

  PlanPtr build() {
    PlanPtr root = build(~LeafSet{0} >> (kMaxLeaves - graph_.leaves.size()));
    add_filter(root, std::move(graph_.top_conditions));
    for (std::vector<Assignment>& assignments : graph_.projections) add_project(root, std::move(assignments));
    return root;
  }

 private:
  PlanPtr build(LeafSet set) {
    if (std::has_single_bit(set)) return std::move(graph_.leaves[first_leaf(set)].plan);
    const LeafSet right = tree_.at(set);
    const LeafSet left = set & ~right;
    PlanPtr node;
    if (graph_.is_attached(left) || graph_.is_attached(right)) {
      node = attach(left, right);
    } else {
      node = make_plan(Join{.keys = class_keys(left, right), .conditions = new_conditions(left, right)}, build(left),
                       build(right));
      extract_keys(*node, columns_);
    }
    node->estimated_rows = rows_.at(set);
    return node;
  }

  PlanPtr attach(LeafSet probe, LeafSet build_side) {
    const bool is_mirrored = graph_.is_attached(probe);
    const LeafSet attached = is_mirrored ? probe : build_side;
    const LeafSet others = is_mirrored ? build_side : probe;
    PlanPtr node = make_plan(*graph_.leaves[first_leaf(attached)].attachment, build(others), build(attached));
    if (is_mirrored) swap_inputs(*node);
    add_filter(node, new_conditions(probe, build_side));
    return node;
  }

  // The conditions that neither side could apply alone.
  ExprList new_conditions(LeafSet left, LeafSet right) const {
    const auto was_applied = [&](LeafSet side, LeafSet used) {
      return includes(side, used) && !graph_.is_attached(side);
    };
    ExprList conditions;
    for (const GraphCondition& condition : graph_.conditions) {
      if (includes(left | right, condition.leaves) && !was_applied(left, condition.leaves) &&
          !was_applied(right, condition.leaves)) {
        conditions.push_back(condition.expression);
      }
    }
    return conditions;
  }

  std::vector<JoinKey> class_keys(LeafSet left, LeafSet right) const {
    std::vector<JoinKey> keys;
    for (const KeyClass& key : graph_.classes) {
      if ((key.leaves & left) == 0 || (key.leaves & right) == 0) continue;
      const ExprPtr equality =
          make_compare(Comparison::kEqual, cheapest_member(key, left), cheapest_member(key, right));
      keys.push_back({equality->arguments[0], equality->arguments[1]});
    }
    return keys;
  }

  // The member nearest to the scan that drives the side's pipeline, since a build side's columns must be gathered.
  ExprPtr cheapest_member(const KeyClass& key, LeafSet side) const {
    while (!std::has_single_bit(side)) {
      const LeafSet probe = side & ~tree_.at(side);
      side = (probe & key.leaves) != 0 ? probe : tree_.at(side);
    }
    return columns_.reference(std::ranges::find(key.members, first_leaf(side), &KeyMember::leaf)->column);
  }

  JoinGraph& graph_;
  const JoinTree& tree_;
  const ColumnTable& columns_;
  std::unordered_map<LeafSet, double> rows_;
};

class JoinOrderer {
 public:
  explicit JoinOrderer(OptimizerContext& context)
      : columns_(context.columns),
        estimator_(context.estimator),
        has_join_filters_(context.optimizations.enabled("join_filters")) {}

  void order(PlanPtr& node) {
    check_stack_space();
    if (JoinGraph::can_reorder(*node, columns_)) return reorder(node);
    for (PlanPtr& input : node->inputs) {
      order(input);
      if (!node->as<Share>() || input != node->inputs[0]) continue;
      estimator_.estimate(*input);
      estimator_.set_shared_rows(*node->as<Share>(), input->estimated_rows);
    }
    if (!node->as<Join>()) return;
    estimator_.estimate(*node);
    if (estimator_.must_stop_at_first_match(*node->as<Join>(), node->inputs[1]->estimated_rows)) return;
    build_on_smaller_side(*node);
  }

 private:
  void reorder(PlanPtr& node) {
    const ColumnList outputs = node->outputs;
    JoinGraph graph(std::move(node), columns_, estimator_, [&](PlanPtr& leaf) {
      order(leaf);
      estimator_.estimate(*leaf);
    });
    const JoinTree tree = search_join_tree(graph, JoinCosts(graph, estimator_, has_join_filters_));
    node = TreeBuilder(graph, tree, columns_).build();
    node->outputs = outputs;
  }

  const ColumnTable& columns_;
  Estimator& estimator_;
  bool has_join_filters_;
};

}  // namespace

void order_joins(OptimizerContext& context) { JoinOrderer(context).order(context.plan.root); }

}  // namespace tiercel
