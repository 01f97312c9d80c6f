#include "optimizer/analysis/verifier.h"

#include "common/system.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

class Verifier {
 public:
  Verifier(const ColumnTable& columns, PlanStage stage) : columns_(columns), stage_(stage) {}

  // Returns the columns that the node's parent may use.
  ColumnSet verify(PlanNode& node, const ColumnSet& outer) {
    check_stack_space();
    ColumnSet usable = outer;
    ColumnSet available;
    verify_inputs(node, outer, usable, available);
    for_each_defined_column(node, [&](ColumnId& column) {
      require(defined_.insert(column), column, "is defined twice");
      available.insert(column);
    });
    if (node.as<Scan>()) usable.insert_all(available);
    if (const auto* shared = node.as<SharedScan>()) usable = shares_[shared->id];
    for_each_used_column(node, [&](ColumnId column) { require(usable.contains(column), column, "is not available"); });
    verify_types(node);
    if (stage_ == PlanStage::kLogical) return available;

    ColumnSet outputs;
    for (const ColumnId column : node.outputs) {
      require(available.contains(column) && outputs.insert(column), column, "is not a valid output");
    }
    return outputs;
  }

  void require(bool holds, ColumnId column, std::string_view otherwise) const {
    if (!holds) throw Error(ErrorCode::kInternal, "invalid plan: column \"{}\" {}", columns_[column].name, otherwise);
  }

 private:
  void verify_inputs(PlanNode& node, const ColumnSet& outer, ColumnSet& usable, ColumnSet& available) {
    const auto* join = node.as<Join>();
    const auto* share = node.as<Share>();
    const bool dependent = join && join->dependent;
    TIERCEL_CHECK(!dependent || stage_ == PlanStage::kLogical);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      ColumnSet input = verify(*node.inputs[i], dependent ? usable : outer);
      usable.insert_all(input);
      if (passes_columns(node, i)) available.insert_all(input);
      if (join) {
        for (const JoinKey& key : join->keys) TIERCEL_CHECK(uses_only(i == 0 ? key.left : key.right, input));
      }
      if (share && i == 0) shares_[share->id] = std::move(input);
    }
    if (share) shares_.erase(share->id);
  }

  void verify_types(const PlanNode& node) const {
    if (const auto* project = node.as<Project>()) {
      for (const auto& [column, expression] : project->assignments) {
        require(columns_[column].type == expression->type, column, "is given a value of another type");
      }
    } else if (const auto* join = node.as<Join>()) {
      for (const JoinKey& key : join->keys) TIERCEL_CHECK(key.left->type == key.right->type);
    }
  }

  const ColumnTable& columns_;
  PlanStage stage_;
  ColumnSet defined_;
  std::unordered_map<std::uint32_t, ColumnSet> shares_;  // Those in scope.
};

}  // namespace

void verify_plan(QueryPlan& plan, PlanStage stage) {
  Verifier verifier(plan.columns, stage);
  const ColumnSet available = verifier.verify(*plan.root, {});
  for (const ColumnId column : plan.result) verifier.require(available.contains(column), column, "is not produced");
}

}  // namespace tiercel
