#include "optimizer/join_order/join_search.h"

#include <algorithm>
#include <limits>

namespace tiercel {
namespace {

// The search visits 3^n pairs of sets.
constexpr std::size_t kMaxExhaustiveLeaves = 10;

bool are_connected(const JoinCandidate& a, const JoinCandidate& b) { return (a.neighbours & b.leaves) != 0; }

// best[set] is the cheapest tree over that set, or empty.
std::vector<JoinCandidate> fill_table(const JoinGraph& graph, const JoinCosts& costs, bool allows_cross_products) {
  std::vector<JoinCandidate> best(leaf_bit(graph.leaves.size()));
  for (LeafSet set = 1; set < best.size(); ++set) {
    if (std::has_single_bit(set)) {
      best[set] = costs.scan(first_leaf(set));
      continue;
    }
    double rows = 0;
    // In this order, the later leaves build when it makes no difference, as they would as written.
    for (LeafSet part = (set - 1) & set; part != 0; part = (part - 1) & set) {
      const JoinCandidate& build = best[part];
      const JoinCandidate& probe = best[set & ~part];
      if (build.leaves == 0 || probe.leaves == 0) continue;
      if (!(allows_cross_products || are_connected(probe, build)) || !costs.can_join(probe, build)) continue;
      if (rows == 0) rows = graph.rows(set);
      costs.offer(probe, build, rows, best[set]);
    }
  }
  return best;
}

JoinTree search_exhaustively(const JoinGraph& graph, const JoinCosts& costs) {
  std::vector<JoinCandidate> best = fill_table(graph, costs, false);
  if (best.back().leaves == 0) best = fill_table(graph, costs, true);
  JoinTree tree;
  for (std::vector<LeafSet> pending = {best.size() - 1}; !pending.empty();) {
    const JoinCandidate& join = best[pending.back()];
    pending.pop_back();
    if (join.build == 0) continue;
    tree.emplace(join.leaves, join.build);
    pending.insert(pending.end(), {join.build, join.leaves & ~join.build});
  }
  return tree;
}

// Joins again and again the two trees whose result is smallest.
class GreedySearch {
 public:
  GreedySearch(const JoinGraph& graph, const JoinCosts& costs)
      : graph_(graph), costs_(costs), count_(graph.leaves.size()), scores_(count_ * count_, kImpossible) {
    for (std::size_t i = 0; i < count_; ++i) trees_.push_back(costs.scan(i));
    for (std::size_t i = 0; i < count_; ++i) {
      for (std::size_t j = i + 1; j < count_; ++j) score(i, j);
    }
  }

  JoinTree run() {
    JoinTree tree;
    for (std::size_t step = 1; step < count_; ++step) {
      const auto pair = static_cast<std::size_t>(std::ranges::min_element(scores_) - scores_.begin());
      const JoinCandidate& joined = merge(pair / count_, pair % count_);
      tree.emplace(joined.leaves, joined.build);
    }
    return tree;
  }

 private:
  static constexpr double kImpossible = std::numeric_limits<double>::infinity();

  void score(std::size_t i, std::size_t j) {
    const JoinCandidate& a = trees_[i];
    const JoinCandidate& b = trees_[j];
    double& result = scores_[std::min(i, j) * count_ + std::max(i, j)];
    if (a.leaves == 0 || b.leaves == 0 || !(costs_.can_join(a, b) || costs_.can_join(b, a))) {
      result = kImpossible;
    } else {
      result = are_connected(a, b) ? graph_.rows(a.leaves | b.leaves) : Estimator::kMaxRows * (1 + a.rows * b.rows);
    }
  }

  const JoinCandidate& merge(std::size_t i, std::size_t j) {
    const double rows = graph_.rows(trees_[i].leaves | trees_[j].leaves);
    JoinCandidate joined;
    if (costs_.can_join(trees_[i], trees_[j])) costs_.offer(trees_[i], trees_[j], rows, joined);
    if (costs_.can_join(trees_[j], trees_[i])) costs_.offer(trees_[j], trees_[i], rows, joined);
    TIERCEL_CHECK(joined.leaves != 0);
    trees_[i] = std::move(joined);
    trees_[j] = {};
    for (std::size_t other = 0; other < count_; ++other) {
      if (other != i) score(i, other);
      if (other != j) score(j, other);
    }
    return trees_[i];
  }

  const JoinGraph& graph_;
  const JoinCosts& costs_;
  std::size_t count_;
  std::vector<JoinCandidate> trees_;  // Empty once merged into another.
  std::vector<double> scores_;        // For each pair i < j, at i * count_ + j.
};

}  // namespace

JoinTree search_join_tree(const JoinGraph& graph, const JoinCosts& costs) {
  return graph.leaves.size() <= kMaxExhaustiveLeaves ? search_exhaustively(graph, costs)
                                                     : GreedySearch(graph, costs).run();
}

}  // namespace tiercel
