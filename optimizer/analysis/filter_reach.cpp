#include "optimizer/analysis/filter_reach.h"

#include <algorithm>
#include <span>

#include "common/system.h"
#include "optimizer/support/joins.h"

namespace tiercel {
namespace {

// `equal` holds columns that have the value in question in any row that reaches the top. Ids are unique, so those of
// other parts of the plan do no harm in it.
class Reach {
 public:
  explicit Reach(ColumnId column) { equal_.insert(column); }

  void descend(PlanNode& node) {
    check_stack_space();
    const std::size_t first_target = targets.size();
    visit(node);
    for (FilterTarget& target : std::span(targets).subspan(first_target)) {
      target.fewest_rows = std::min(target.fewest_rows, node.estimated_rows);
    }
  }

  std::vector<FilterTarget> targets;

 private:
  void visit(PlanNode& node) {
    if (const auto* scan = node.as<Scan>()) {
      for (const ScanColumn& column : scan->columns) {
        if (equal_.contains(column.column)) targets.push_back({&node, column.column, groupings_, node.estimated_rows});
      }
    } else if (const auto* project = node.as<Project>()) {
      follow(project->assignments);
      descend(*node.inputs[0]);
    } else if (const auto* aggregate = node.as<Aggregate>()) {
      if (!follow(aggregate->groups)) return;
      groupings_.push_back(&node);
      descend(*node.inputs[0]);
      groupings_.pop_back();
    } else if (node.as<Join>()) {
      descend_join(node);
    } else if (node.as<Window>()) {
      descend_window(node);
    } else if (node.as<UnionAll>()) {
      descend_union(node);
    } else if (node.as<Filter>() || node.as<Sort>() || node.as<Share>()) {
      descend(*node.inputs.back());
    }
  }

  bool follow(ColumnId column, const ExprPtr& source) {
    const std::optional<ColumnId> source_column = equal_.contains(column) ? key_column(source) : std::nullopt;
    if (source_column) equal_.insert(*source_column);
    return source_column.has_value();
  }

  bool follow(const std::vector<Assignment>& assignments) {
    bool any = false;
    for (const auto& [column, expression] : assignments) any |= follow(column, expression);
    return any;
  }

  void descend_join(PlanNode& node) {
    const Join& join = *node.as<Join>();
    // Only where a lost match loses the row. Elsewhere it would change the row, and might make an expression fail.
    const bool crosses = drops_unmatched(join.kind, 0) && drops_unmatched(join.kind, 1);
    for (const JoinKey& key : join.keys) {
      if (!crosses) break;
      if (const auto left = key_column(key.left)) follow(*left, key.right);
      if (const auto right = key_column(key.right)) follow(*right, key.left);
    }
    for (std::size_t i = 0; i < 2; ++i) {
      if (crosses || passes_columns(node, i)) descend(*node.inputs[i]);
    }
  }

  // Only whole partitions may be lost.
  void descend_window(PlanNode& node) {
    ColumnSet keys(node.as<Window>()->partition);
    keys.intersect(equal_);
    std::swap(equal_, keys);
    descend(*node.inputs[0]);
    equal_ = std::move(keys);
  }

  void descend_union(PlanNode& node) {
    const UnionAll& union_all = *node.as<UnionAll>();
    const auto found = std::ranges::find_if(union_all.columns, [&](ColumnId id) { return equal_.contains(id); });
    if (found == union_all.columns.end()) return;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      equal_.insert(union_all.input_columns[i][static_cast<std::size_t>(found - union_all.columns.begin())]);
      descend(*node.inputs[i]);
    }
  }

  ColumnSet equal_;
  std::vector<PlanNode*> groupings_;
};

}  // namespace

std::vector<FilterTarget> filter_targets(PlanNode& node, ColumnId column) {
  Reach reach(column);
  reach.descend(node);
  return std::move(reach.targets);
}

}  // namespace tiercel
