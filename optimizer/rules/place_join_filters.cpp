// Sends the keys of each build side to the scans that can use them to drop rows early.
//
// Downwards, a filter goes to the probe side of its own join, if that join drops the rows that have no match. Sideways,
// it goes into the build side of a join further up: the rows that probe there have all passed the filter's join, so a
// build row whose key is not in the filter can never be matched.
//
// A scan waits for the build sides that it takes filters from. The most selective filters are placed first, and one
// that would make a build side wait for itself is left out.
#include <algorithm>
#include <unordered_set>

#include "common/system.h"
#include "optimizer/analysis/filter_reach.h"
#include "optimizer/passes.h"
#include "optimizer/support/joins.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxFiltersPerColumn = 2;
constexpr std::size_t kMaxPlacedFilters = 256;  // Each one costs a walk over the plan.
constexpr std::size_t kMaxGuarantees = 16;

// One key of one join.
struct FilterSource {
  PlanNode* join_node;
  JoinKey* key;
  double key_count;
  double reduction = 1;  // What filters from outside leave of the build side, which its estimate does not know of.
};

struct Candidate {
  std::size_t source;
  FilterTarget target;
  double domain;
};

// Every value of the column, in the rows of some node, is among the keys of the source.
struct Guarantee {
  ColumnId column;
  std::size_t source;
};

class FilterPlacer {
 public:
  explicit FilterPlacer(OptimizerContext& context) : estimator_(context.estimator) {}

  void run(PlanNode& root) {
    collect(root);
    for (std::size_t placed = 0; placed < kMaxPlacedFilters && !candidates_.empty(); ++placed) {
      const auto best = std::ranges::min_element(candidates_, {}, [&](const Candidate& c) { return share(c); });
      if (share(*best) > kMaxUsefulFilterShare) return;
      const Candidate candidate = std::move(*best);
      candidates_.erase(best);
      if (is_worth_placing(candidate)) place(candidate);
    }
  }

 private:
  std::vector<Guarantee> collect(PlanNode& node) {
    check_stack_space();
    if (const auto* shared = node.as<Share>()) shares_[shared->id] = node.inputs[0].get();
    std::vector<Guarantee> guarantees;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      parents_[node.inputs[i].get()] = &node;
      const std::vector<Guarantee> below = collect(*node.inputs[i]);
      if (i == 0 && node.as<Join>()) propose_sideways(node, below);
      if (passes_columns(node, i)) guarantees.insert(guarantees.end(), below.begin(), below.end());
    }
    if (node.as<Join>()) propose_downwards(node, guarantees);
    if (guarantees.size() > kMaxGuarantees) guarantees.erase(guarantees.begin(), guarantees.end() - kMaxGuarantees);
    return guarantees;
  }

  void propose_downwards(PlanNode& node, std::vector<Guarantee>& guarantees) {
    Join& join = *node.as<Join>();
    if (!drops_unmatched(join.kind, 0)) return;
    for (JoinKey& key : join.keys) {
      const std::optional<ColumnId> left = key_column(key.left);
      if (key.nulls_equal || !left) continue;
      const std::size_t source = sources_.size();
      sources_.push_back({&node, &key, count_keys(*node.inputs[1], key.right)});
      propose(source, *node.inputs[0], *left);
      guarantees.push_back({*left, source});
      const std::optional<ColumnId> right = key_column(key.right);
      if (right && join.kind == JoinKind::kInner) guarantees.push_back({*right, source});
    }
  }

  void propose_sideways(PlanNode& node, const std::vector<Guarantee>& of_probe_side) {
    const Join& join = *node.as<Join>();
    if (!drops_unmatched(join.kind, 1)) return;
    for (const JoinKey& key : join.keys) {
      const std::optional<ColumnId> right = key_column(key.right);
      for (const Guarantee& guarantee : of_probe_side) {
        if (right && key_column(key.left) == guarantee.column) propose(guarantee.source, *node.inputs[1], *right);
      }
    }
  }

  void propose(std::size_t source, PlanNode& node, ColumnId column) {
    const ColumnEstimate keys = estimator_.of(sources_[source].key->right);
    for (FilterTarget& target : filter_targets(node, column)) {
      const double domain = common_domain(estimator_.of(target.column), keys);
      candidates_.push_back({source, std::move(target), domain});
    }
  }

  // The key has no more values than any column that it is equal to.
  double count_keys(PlanNode& build, const ExprPtr& key) const {
    double count = std::min(build.estimated_rows, estimator_.of(key).distinct);
    const std::optional<ColumnId> column = key_column(key);
    if (!column || build.as<UnionAll>()) return count;
    for (const FilterTarget& equal : filter_targets(build, *column)) {
      count = std::min({count, equal.fewest_rows, estimator_.of(equal.column).distinct});
    }
    return count;
  }

  double share(const Candidate& candidate) const {
    const FilterSource& source = sources_[candidate.source];
    return source.key_count * source.reduction / candidate.domain;
  }

  bool is_worth_placing(const Candidate& candidate) const {
    const FilterSource& source = sources_[candidate.source];
    const Scan& scan = *candidate.target.scan->as<Scan>();
    std::size_t on_column = 0;
    for (const ScanJoinFilter& placed : scan.join_filters) {
      if (placed.column != candidate.target.column) continue;
      if (placed.filter == source.key->filter) return false;
      ++on_column;
    }
    std::unordered_set<const PlanNode*> visited;
    return on_column < kMaxFiltersPerColumn &&
           !waits_for(*source.join_node->inputs[1], *candidate.target.scan, visited);
  }

  bool waits_for(const PlanNode& node, const PlanNode& scan_node, std::unordered_set<const PlanNode*>& visited) const {
    check_stack_space();
    if (&node == &scan_node) return true;
    if (!visited.insert(&node).second) return false;
    if (const auto* shared = node.as<SharedScan>()) return waits_for(*shares_.at(shared->id), scan_node, visited);
    if (const auto* scan = node.as<Scan>()) {
      return std::ranges::any_of(scan->join_filters, [&](const ScanJoinFilter& placed) {
        return waits_for(*sources_[static_cast<std::size_t>(placed.filter)].join_node->inputs[1], scan_node, visited);
      });
    }
    return std::ranges::any_of(node.inputs,
                               [&](const PlanPtr& input) { return waits_for(*input, scan_node, visited); });
  }

  void place(const Candidate& candidate) {
    const FilterTarget& target = candidate.target;
    std::vector<ScanJoinFilter>& placed = target.scan->as<Scan>()->join_filters;
    const bool is_first_on_column = std::ranges::count(placed, target.column, &ScanJoinFilter::column) == 0;
    const auto id = static_cast<JoinFilterId>(candidate.source);
    sources_[candidate.source].key->filter = id;
    placed.push_back({id, target.column});
    if (!is_first_on_column) return;
    const double passing = share(candidate);
    for (PlanNode* grouping : target.groupings) {
      grouping->estimated_rows = std::max(1.0, grouping->estimated_rows * passing);
    }
    reduce_build_sides(candidate, passing);
  }

  // A build side that takes a filter from outside has fewer keys to send on. For the filtered column itself that is no
  // news, since the same filter reaches the same scans.
  void reduce_build_sides(const Candidate& candidate, double passing) {
    std::unordered_set<const PlanNode*> above_source;
    for (const PlanNode* node = sources_[candidate.source].join_node; node; node = parent(node))
      above_source.insert(node);
    for (const PlanNode* node = candidate.target.scan; !above_source.contains(node); node = parent(node)) {
      for (FilterSource& source : sources_) {
        if (source.join_node->inputs[1].get() == node && key_column(source.key->right) != candidate.target.column) {
          source.reduction *= passing;
        }
      }
    }
  }

  const PlanNode* parent(const PlanNode* node) const {
    const auto found = parents_.find(node);
    return found == parents_.end() ? nullptr : found->second;
  }

  const Estimator& estimator_;
  std::vector<FilterSource> sources_;  // By JoinFilterId.
  std::vector<Candidate> candidates_;
  std::unordered_map<const PlanNode*, const PlanNode*> parents_;
  std::unordered_map<std::uint32_t, const PlanNode*> shares_;
};

}  // namespace

void place_join_filters(OptimizerContext& context) { FilterPlacer(context).run(*context.plan.root); }

}  // namespace tiercel
