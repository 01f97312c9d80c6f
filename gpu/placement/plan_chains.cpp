#include "gpu/placement/plan_chains.h"

#include <algorithm>

#include "common/system.h"
#include "gpu/operators/grouping.h"
#include "gpu/operators/join.h"
#include "gpu/operators/rows_feed.h"
#include "gpu/operators/scan.h"
#include "gpu/placement/device_offload.h"

namespace tiercel::gpu {
namespace {

// Compiling more would take minutes.
constexpr std::size_t kMaxKernels = 128;

class ChainPlanner {
 public:
  ChainPlanner(Planning& planning, const Survey& survey, const HostInputRows& host_inputs, const Placement& placement)
      : planning_(planning), survey_(survey), host_inputs_(host_inputs), placement_(placement) {}

  ChainList plan(const PlanNode& node) {
    check_stack_space();
    if (const auto input = host_inputs_.find(&node); input != host_inputs_.end()) {
      return {{.feed = make_rows_feed(input->second, node.outputs)}};
    }
    ChainList chains = std::visit([&](const auto& operation) { return plan(operation, node); }, node.operation);
    if (planning_.kernels.size() + chains.size() > kMaxKernels) throw NotOnDevice("a plan of so many pipelines");
    return chains;
  }

 private:
  template <typename Operation>
  ChainList plan(const Operation& /*operation*/, const PlanNode& /*node*/) {
    throw NotOnDevice("this operator");
  }

  ChainList plan(const Scan& scan, const PlanNode& node) {
    return {plan_scan(planning_, scan, survey_.tables.at(&node), placement_.query.scheduler)};
  }

  ChainList plan(const SharedScan& scan, const PlanNode& node) {
    const DeviceOffload& share = *placement_.shares.at(scan.id);
    ChainList chains = {
        {.feed = make_rows_feed(share.shared_rows(), share.node().outputs), .max_rows = share.max_rows()}};
    for (const auto& [column, definition] : scan.columns) {
      if (std::ranges::count(node.outputs, column) != 0) rename(chains, column, definition);
    }
    return chains;
  }

  ChainList plan(const Filter& filter, const PlanNode& node) {
    ChainList chains = plan(*node.inputs[0]);
    for (const ExprPtr& condition : filter.conditions) planning_.add_filter(chains, condition);
    return chains;
  }

  ChainList plan(const Project& project, const PlanNode& node) {
    ChainList chains = plan(*node.inputs[0]);
    for (const Assignment& assignment : project.assignments) planning_.add_assignment(chains, assignment);
    return chains;
  }

  ChainList plan(const Join& /*join*/, const PlanNode& node) {
    return plan_join(planning_, node, [&](std::size_t input) { return plan(*node.inputs[input]); });
  }

  ChainList plan(const Aggregate& /*grouping*/, const PlanNode& node) {
    return {plan_grouping(planning_, node, plan(*node.inputs[0]))};
  }

  ChainList plan(const UnionAll& union_all, const PlanNode& node) {
    ChainList chains;
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      ChainList arm = plan(*node.inputs[input]);
      for (const std::size_t i : positions_of(node.outputs, union_all.columns)) {
        rename(arm, union_all.columns[i], union_all.input_columns[input][i]);
      }
      chains.insert(chains.end(), arm.begin(), arm.end());
    }
    return chains;
  }

  void rename(ChainList& chains, ColumnId column, ColumnId original) {
    planning_.add_assignment(chains, {column, planning_.columns.reference(original)});
  }

  Planning& planning_;
  const Survey& survey_;
  const HostInputRows& host_inputs_;
  const Placement& placement_;
};

}  // namespace

ChainList plan_chains(Planning& planning, const Survey& survey, const HostInputRows& host_inputs,
                      const Placement& placement) {
  return ChainPlanner(planning, survey, host_inputs, placement).plan(*survey.nodes.back());
}

}  // namespace tiercel::gpu
