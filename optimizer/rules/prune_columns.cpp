// Removes the columns that nothing uses, and the nodes that existed only to define them. Sets each node's outputs to
// what its parent needs.
#include <algorithm>

#include "common/system.h"
#include "optimizer/analysis/dependencies.h"
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

class ColumnPruner {
 public:
  explicit ColumnPruner(OptimizerContext& context)
      : statistics_(context.statistics), removes_joins_(context.optimizations.enabled("remove_unused_joins")) {}

  // `needed` may hold columns of other parts of the plan.
  void prune(PlanPtr& node, const ColumnSet& needed) {
    check_stack_space();
    if (node->as<Share>()) return prune_share(node, needed);
    remove_definitions(*node, needed);
    if (is_idle(*node, needed)) {
      replace_with_input(node);
      return prune(node, needed);
    }
    if (const auto* union_all = union_of(*node)) {
      for (std::size_t i = 0; i < node->inputs.size(); ++i)
        prune(node->inputs[i], ColumnSet(union_all->input_columns[i]));
    } else if (!node->inputs.empty()) {
      prune_inputs(*node, needed);
    }
    set_outputs(*node, needed);
  }

 private:
  void prune_inputs(PlanNode& node, const ColumnSet& needed) {
    ColumnSet below = needed;
    for_each_used_column(node, [&](ColumnId column) { below.insert(column); });
    const auto* join = node.as<Join>();
    if (join) prune(node.inputs[1], below);
    if (join && join->dependent) {
      for_each_node(node.inputs[1], [&](PlanPtr& inner) {
        for_each_used_column(*inner, [&](ColumnId column) { below.insert(column); });
      });
    }
    prune(node.inputs[0], below);
  }

  void prune_share(PlanPtr& node, const ColumnSet& needed) {
    prune(node->inputs[1], needed);
    const auto read = shared_columns_.extract(node->as<Share>()->id);
    if (!read) return replace_with_input(node, 1);
    prune(node->inputs[0], read.mapped());
    set_outputs(*node, needed);
  }

  void remove_definitions(PlanNode& node, const ColumnSet& needed) {
    const auto is_unused = [&](const auto& definition) { return !needed.contains(definition.column); };
    if (auto* scan = node.as<Scan>()) {
      ColumnSet filtered;
      for_each_used_column(node, [&](ColumnId column) { filtered.insert(column); });
      std::erase_if(scan->columns, [&](const ScanColumn& c) { return is_unused(c) && !filtered.contains(c.column); });
    } else if (auto* values = node.as<Values>()) {
      keep_positions(values->columns, values->rows, needed);
    } else if (auto* project = node.as<Project>()) {
      std::erase_if(project->assignments, is_unused);
    } else if (auto* window = node.as<Window>()) {
      std::erase_if(window->outputs, is_unused);
    } else if (auto* join = node.as<Join>()) {
      std::erase_if(join->extensions, [&](const NullExtension& e) { return !needed.contains(e.output); });
    } else if (auto* aggregate = node.as<Aggregate>()) {
      std::erase_if(aggregate->aggregates, is_unused);
      if (!aggregate->groups.empty() || !aggregate->aggregates.empty()) return;
      node.operation = Values{.rows = {ExprList{}}};
      node.inputs.clear();
    } else if (auto* union_all = node.as<UnionAll>()) {
      keep_positions(union_all->columns, union_all->input_columns, needed);
    } else if (auto* shared = node.as<SharedScan>()) {
      std::erase_if(shared->columns, is_unused);
      ColumnSet& read = shared_columns_[shared->id];
      for (const SharedColumn& column : shared->columns) read.insert(column.definition);
    }
  }

  // Removes the columns that are not needed, and the same positions from each row.
  template <typename Row>
  static void keep_positions(ColumnList& columns, std::vector<Row>& rows, const ColumnSet& needed) {
    const auto is_needed = [&](ColumnId column) { return needed.contains(column); };
    if (std::ranges::all_of(columns, is_needed)) return;
    for (Row& row : rows) {
      Row kept;
      for (std::size_t c = 0; c < columns.size(); ++c) {
        if (is_needed(columns[c])) kept.push_back(std::move(row[c]));
      }
      row = std::move(kept);
    }
    std::erase_if(columns, [&](ColumnId column) { return !is_needed(column); });
  }

  // Whether the node yields just the rows of its first input, and no column that is needed.
  bool is_idle(PlanNode& node, const ColumnSet& needed) const {
    if (const auto* project = node.as<Project>()) return project->assignments.empty();
    if (const auto* window = node.as<Window>()) return window->outputs.empty();
    const auto* join = node.as<Join>();
    if (!join) return false;
    if (join->kind == JoinKind::kMark) return !needed.contains(join->mark);
    return removes_joins_ && join->kind == JoinKind::kLeft && join->extensions.empty() &&
           matches_at_most_once(node, 1, statistics_);
  }

  static void set_outputs(PlanNode& node, const ColumnSet& needed) {
    node.outputs.clear();
    const auto offer = [&](ColumnId column) {
      if (needed.contains(column)) node.outputs.push_back(column);
    };
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (passes_columns(node, i)) std::ranges::for_each(node.inputs[i]->outputs, offer);
    }
    for_each_defined_column(node, [&](ColumnId& column) { offer(column); });
  }

  ScanStatistics& statistics_;
  bool removes_joins_;
  std::unordered_map<std::uint32_t, ColumnSet> shared_columns_;  // For each share, the definitions that are read.
};

}  // namespace

void prune_columns(OptimizerContext& context) {
  ColumnPruner(context).prune(context.plan.root, ColumnSet(context.plan.result));
}

}  // namespace tiercel
