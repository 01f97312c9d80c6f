#include "gpu/placement/survey.h"

#include <algorithm>

#include "common/system.h"
#include "gpu/codegen/expressions.h"
#include "gpu/operators/grouping.h"
#include "optimizer/support/expressions.h"

namespace tiercel::gpu {
namespace {

// A host input is held whole in memory.
constexpr double kMaxHostInputRows = 1 << 26;
// A lane tests all candidates of a row in one launch, which cannot be interrupted.
constexpr double kMaxKeylessPairs = 1e11;
constexpr double kTinyRows = 4096;

class Surveyor {
 public:
  explicit Surveyor(Placement& placement) : placement_(placement), columns_(placement.query.columns) {}

  void visit_root(const PlanNode& root) {
    check(root);
    visit_checked(root);
  }

  Survey survey;

 private:
  void visit_checked(const PlanNode& node) {
    check_stack_space();
    for (const PlanPtr& input : node.inputs) {
      if (takes(*input)) {
        visit_checked(*input);
      } else {
        survey.host_inputs.push_back(input.get());
      }
    }
    survey.nodes.push_back(&node);
  }

  bool takes(const PlanNode& node) {
    if (is_tiny(node)) return false;
    try {
      check(node);
      return true;
    } catch (const NotOnDevice&) {
      if (node.estimated_rows > kMaxHostInputRows) throw;
      return false;
    }
  }

  // The CPU joins a few rows sooner than the device launches the kernels for it.
  bool is_tiny(const PlanNode& node) const {
    if (placement_.mode == GpuMode::kForce || !node.as<Join>()) return false;
    return std::ranges::all_of(
        node.inputs, [](const PlanPtr& input) { return input->as<Scan>() && scanned_rows(*input) <= kTinyRows; });
  }

  void check(const PlanNode& node) {
    check_columns(node);
    for (const PlanPtr& input : node.inputs) check_columns(*input);
    std::visit([&](const auto& operation) { check(operation, node); }, node.operation);
  }

  void check_columns(const PlanNode& node) const {
    for (const ColumnId column : node.outputs) form_of(columns_[column].type, columns_[column].facts);
  }
  void check(const ExprPtr& expression) const { examine(expression, columns_, false); }
  void check(const ExprList& expressions) const {
    for (const ExprPtr& expression : expressions) check(expression);
  }

  template <typename Operation>
  void check(const Operation& /*operation*/, const PlanNode& /*node*/) const {
    throw NotOnDevice("this operator");
  }

  void check(const Scan& scan, const PlanNode& node) {
    std::shared_ptr<const DeviceTable> table =
        placement_.accelerator.columns().open(scan.source, placement_.query.optimizations.enabled("gpu_direct"));
    if (!table) throw NotOnDevice("a scan of anything but a local table or Arrow file");
    for (const ScanColumn& column : scan.columns) {
      if (!table->can_read(column.source_index))
        throw NotOnDevice(fmt::format("a scan of {}", columns_[column.column].name));
    }
    check(scan.filters);
    survey.tables.emplace(&node, std::move(table));
  }

  void check(const SharedScan& scan, const PlanNode& /*node*/) {
    const auto share = placement_.shares.find(scan.id);
    if (share == placement_.shares.end()) throw NotOnDevice("a scan of rows that the CPU holds");
    survey.shares.push_back(share->second);
  }

  void check(const Filter& filter, const PlanNode& /*node*/) const { check(filter.conditions); }
  void check(const UnionAll& /*union_all*/, const PlanNode& /*node*/) const {}
  void check(const Aggregate& /*grouping*/, const PlanNode& node) {
    check_grouping(node, columns_, placement_.statistics);
  }

  void check(const Project& project, const PlanNode& /*node*/) const {
    for (const Assignment& assignment : project.assignments) check(assignment.expression);
  }

  void check(const Join& join, const PlanNode& node) const {
    if (join.kind > JoinKind::kSingle) throw NotOnDevice("this kind of join");
    const bool hashes_mark =
        join.conditions.empty() && join.mark_condition && is_comparison(join.mark_condition, Comparison::kEqual);
    if (join.keys.empty() && !hashes_mark &&
        node.inputs[0]->estimated_rows * node.inputs[1]->estimated_rows > kMaxKeylessPairs) {
      throw NotOnDevice("so large a join without keys");
    }
    for (const JoinKey& key : join.keys) check(ExprList{key.left, key.right});
    check(join.conditions);
    if (join.mark_condition) check(join.mark_condition);
  }

  Placement& placement_;
  const ColumnTable& columns_;
};

}  // namespace

Survey survey_subtree(const PlanNode& root, Placement& placement) {
  Surveyor surveyor(placement);
  surveyor.visit_root(root);
  return std::move(surveyor.survey);
}

double scanned_rows(const PlanNode& node) {
  check_stack_space();
  const auto* scan = node.as<Scan>();
  double rows = scan != nullptr ? scan->source->estimated_row_count() : 0;
  for (const PlanPtr& input : node.inputs) rows += scanned_rows(*input);
  return rows;
}

}  // namespace tiercel::gpu
