#include "optimizer/join_order/join_costs.h"

#include <algorithm>
#include <cmath>

#include "common/system.h"
#include "optimizer/analysis/filter_reach.h"
#include "optimizer/support/joins.h"
#include "plan/join_inequality.h"

namespace tiercel {
namespace {

// Nanoseconds for each row.
constexpr double kFilterTest = 0.3;
constexpr double kReadColumn = 0.7;
constexpr double kOperator = 3;  // Any operator inside a leaf.
constexpr double kBuild = 5;
constexpr double kBuildColumn = 1.5;
constexpr double kProbe = 1.5;
constexpr double kGatherColumn = 0.7;
constexpr double kCarryColumn = 0.1;  // Of the probe side. It puts the joins that add wide columns last.
constexpr double kNestedLoopPair = 1;
constexpr double kSort = 30;
constexpr double kSearchStep = 1;

// A scan's filter pays this share of a test for a row that an earlier one has removed.
constexpr double kRemovedRowWork = 0.1;

// From 1 while a table of that many rows stays in the cache, to 4 once it is far beyond.
double cache_penalty(double rows) {
  constexpr double kHalfwayRows = 300'000;
  return 1 + 3 * rows / (rows + kHalfwayRows);
}

double sum_over(const PlanNode& node, double (*measure)(const PlanNode&)) {
  check_stack_space();
  double total = measure(node);
  for (const PlanPtr& input : node.inputs) total += sum_over(*input, measure);
  return total;
}

double stored_rows(const PlanNode& node) {
  return node.as<Scan>() ? node.as<Scan>()->source->estimated_row_count() : 0;
}

double own_work(const PlanNode& node) {
  if (node.inputs.empty()) return node.estimated_rows * kReadColumn * static_cast<double>(node.outputs.size());
  if (node.as<Project>()) return 0;
  return node.inputs[0]->estimated_rows * kOperator;
}

}  // namespace

JoinCosts::JoinCosts(const JoinGraph& graph, const Estimator& estimator, bool has_join_filters)
    : graph_(graph), has_join_filters_(has_join_filters), attached_keys_(graph.leaves.size()) {
  for (std::size_t i = 0; i < graph.leaves.size(); ++i) {
    const Leaf& leaf = graph.leaves[i];
    scanned_rows_.push_back(sum_over(*leaf.plan, stored_rows));
    if (!leaf.attachment) continue;
    if (mirrored_kind(leaf.attachment->kind) &&
        !estimator.must_stop_at_first_match(*leaf.attachment, leaf.plan->estimated_rows)) {
      mirrorable_ |= leaf_bit(i);
    }
    for (const JoinKey& key : leaf.attachment->keys) {
      const auto left = key_column(key.left);
      const auto right = key_column(key.right);
      attached_keys_[i].push_back({.filterable_required = left ? graph.leaf_of(*left) : 0,
                                   .is_filterable = right && !filter_targets(*leaf.plan, *right).empty(),
                                   .required_distinct = estimator.of(key.left).distinct,
                                   .domain = common_domain(estimator.of(key.left), estimator.of(key.right))});
    }
  }
}

JoinCandidate JoinCosts::scan(std::size_t index) const {
  const Leaf& leaf = graph_.leaves[index];
  const double work = sum_over(*leaf.plan, own_work);
  return {.leaves = leaf_bit(index),
          .rows = leaf.plan->estimated_rows,
          .width = leaf.width,
          .cost = work,
          .neighbours = leaf.neighbours,
          .pipelines = {{leaf_bit(index), work}}};
}

bool JoinCosts::can_join(const JoinCandidate& probe, const JoinCandidate& build) const {
  const bool probe_attached = graph_.is_attached(probe.leaves);
  const bool build_attached = graph_.is_attached(build.leaves);
  if (probe_attached == build_attached) return !probe_attached;
  const Leaf& attached = graph_.leaves[first_leaf(probe_attached ? probe.leaves : build.leaves)];
  return includes(probe_attached ? build.leaves : probe.leaves, attached.required) &&
         (build_attached || includes(mirrorable_, probe.leaves));
}

JoinCosts::Reduction JoinCosts::inner_reduction(const JoinCandidate& probe, const JoinCandidate& build) const {
  Reduction result;
  for (const KeyClass& key : graph_.classes) {
    if ((key.leaves & probe.leaves) == 0 || (key.leaves & build.leaves) == 0) continue;
    result.has_keys = true;
    double probe_domain = Estimator::kMaxRows;
    double build_domain = Estimator::kMaxRows;
    double present = 1;
    for (const KeyMember& member : key.members) {
      if (includes(probe.leaves, leaf_bit(member.leaf))) probe_domain = std::min(probe_domain, member.estimate.domain);
      if (!includes(build.leaves, leaf_bit(member.leaf))) continue;
      build_domain = std::min(build_domain, member.estimate.domain);
      present *= member.estimate.distinct / member.estimate.domain;
    }
    const double share = std::min(build_domain * present, build.rows) / std::max(probe_domain, build_domain);
    if (share > kMaxUsefulFilterShare || (key.filterable & probe.leaves) == 0) continue;
    result.share *= share;
    result.targets |= key.filterable & probe.leaves;
  }
  for (const GraphCondition& condition : graph_.conditions) {
    if (!includes(probe.leaves | build.leaves, condition.leaves) || (condition.leaves & probe.leaves) == 0 ||
        (condition.leaves & build.leaves) == 0) {
      continue;
    }
    result.has_keys |= is_comparison(condition.expression, Comparison::kEqual) ||
                       is_comparison(condition.expression, Comparison::kNotDistinct);
    result.has_inequality |= is_inequality(condition.expression);
  }
  return result;
}

JoinCosts::Reduction JoinCosts::reduction(const JoinCandidate& probe, const JoinCandidate& build) const {
  const bool is_mirrored = graph_.is_attached(probe.leaves);
  if (!is_mirrored && !graph_.is_attached(build.leaves)) return inner_reduction(probe, build);
  const std::size_t index = first_leaf(is_mirrored ? probe.leaves : build.leaves);
  const Leaf& leaf = graph_.leaves[index];
  Reduction result{
      .has_keys = !leaf.attachment->keys.empty() || leaf.attachment->mark_condition,
      .has_inequality = leaf.attachment->nearest || std::ranges::any_of(leaf.attachment->conditions, is_inequality)};
  for (const AttachedKey& key : attached_keys_[index]) {
    if (is_mirrored && key.is_filterable) {
      result.share = std::min(result.share, std::min(key.required_distinct, build.rows) / key.domain);
      result.targets = probe.leaves;
    } else if (!is_mirrored && leaf.attachment->kind == JoinKind::kSemi) {
      result.share = leaf.row_factor;
      result.targets |= key.filterable_required;
    }
  }
  if (result.share > kMaxUsefulFilterShare || result.targets == 0)
    return {.has_keys = result.has_keys, .has_inequality = result.has_inequality};
  return result;
}

void JoinCosts::offer(const JoinCandidate& probe, const JoinCandidate& build, double rows, JoinCandidate& best) const {
  Reduction filters = reduction(probe, build);
  if (!has_join_filters_) filters = {.has_keys = filters.has_keys, .has_inequality = filters.has_inequality};
  double cost = probe.cost + build.cost;
  for (LeafSet rest = filters.targets; rest != 0; rest &= rest - 1) {
    const double scanned = scanned_rows_[first_leaf(rest)];
    const bool follows_a_filter = includes(probe.filtered, leaf_bit(first_leaf(rest)));
    const double tested = follows_a_filter ? std::min(scanned, probe.rows + scanned * kRemovedRowWork) : scanned;
    cost += std::min(tested * kFilterTest, probe.cost);
  }
  for (const PipelineWork& pipeline : probe.pipelines) {
    if ((pipeline.leaves & filters.targets) != 0) cost -= pipeline.nanoseconds * (1 - filters.share);
  }
  const double penalty = cache_penalty(build.rows);
  const bool sorts = !filters.has_keys && filters.has_inequality;
  const double building = build.rows * (kBuild + (sorts ? kSort : 0) + kBuildColumn * build.width) * (1 + penalty) / 2;
  const double each_probe = filters.has_keys ? kProbe * penalty
                            : sorts          ? kSearchStep * std::log2(build.rows + 1) * penalty
                                             : kNestedLoopPair * build.rows;
  const double each_result = kGatherColumn * (1 + build.width * penalty) + kCarryColumn * probe.width;
  const double probing = probe.rows * filters.share * each_probe + rows * each_result;
  cost += building + probing;
  if (best.leaves != 0 && cost >= best.cost) return;

  best.leaves = probe.leaves | build.leaves;
  best.build = build.leaves;
  best.rows = rows;
  best.width = probe.width + build.width;
  best.cost = cost;
  best.neighbours = probe.neighbours | build.neighbours;
  best.filtered = probe.filtered | build.filtered | filters.targets;
  best.pipelines = build.pipelines;
  best.pipelines.back().nanoseconds += building;
  for (const PipelineWork& pipeline : probe.pipelines) {
    const bool is_reduced = (pipeline.leaves & filters.targets) != 0;
    best.pipelines.push_back({pipeline.leaves, pipeline.nanoseconds * (is_reduced ? filters.share : 1)});
  }
  best.pipelines.back() = {best.leaves, best.pipelines.back().nanoseconds + probing};
}

}  // namespace tiercel
