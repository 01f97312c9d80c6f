#include "gpu/placement/cost_model.h"

#include <algorithm>
#include <cmath>

#include "common/system.h"
#include "gpu/operators/scan.h"
#include "gpu/operators/zone_pruning.h"
#include "optimizer/support/expressions.h"

namespace tiercel::gpu {
namespace {

// In nanoseconds.
struct Rates {
  double scanned_value;
  double probe_row;
  double build_row;
  double grouped_row;
  double group;
  double other_row;
};

constexpr Rates kOneCpuThread = {
    .scanned_value = 0.3, .probe_row = 1.5, .build_row = 10, .grouped_row = 2, .group = 20, .other_row = 1};
constexpr Rates kDevice = {
    .scanned_value = 0.002, .probe_row = 0.01, .build_row = 0.1, .grouped_row = 0.01, .group = 0.1, .other_row = 0.005};
// For the launches and waits of one scan, join or grouping.
constexpr double kOperatorSeconds = 150e-6;
constexpr double kDownloadedValueSeconds = 0.5e-9;
constexpr double kHostInputValueSeconds = 3e-9;

double own_seconds(const PlanNode& node, const Rates& rates) {
  const auto input_rows = [&](std::size_t input) { return node.inputs[input]->estimated_rows; };
  double nanoseconds = node.estimated_rows * rates.other_row;
  if (const auto* scan = node.as<Scan>()) {
    nanoseconds = scan->source->estimated_row_count() * static_cast<double>(scan->columns.size()) * rates.scanned_value;
  } else if (node.as<Join>()) {
    nanoseconds += input_rows(0) * rates.probe_row + input_rows(1) * rates.build_row;
  } else if (node.as<Aggregate>()) {
    nanoseconds = input_rows(0) * rates.grouped_row + node.estimated_rows * rates.group;
  }
  return nanoseconds * 1e-9;
}

// An index or the bounds of row groups may find its few rows at once.
bool is_lookup(const Scan& scan, const PlanNode& node) {
  constexpr double kMaxRows = 4;
  return node.estimated_rows <= kMaxRows && std::ranges::any_of(scan.filters, [](const ExprPtr& filter) {
           const std::optional<ColumnComparison> test = as_column_comparison(filter);
           return test && test->comparison == Comparison::kEqual;
         });
}

double value_count(const PlanNode& node) { return node.estimated_rows * static_cast<double>(node.outputs.size()); }

}  // namespace

double CostModel::cpu_seconds(const PlanNode& node) {
  constexpr double kSecondsWorthPruning = 200e-6;
  check_stack_space();
  if (const auto known = cpu_seconds_.find(&node); known != cpu_seconds_.end()) return known->second;
  double seconds = own_seconds(node, kOneCpuThread) / static_cast<double>(query_.scheduler.thread_count());
  if (const auto* scan = node.as<Scan>();
      scan != nullptr && seconds > kSecondsWorthPruning && scan->source->exact_row_count()) {
    seconds *= is_lookup(*scan, node) ? 0 : unpruned_share(*scan, query_);
  }
  for (const PlanPtr& input : node.inputs) seconds += cpu_seconds(*input);
  return cpu_seconds_[&node] = seconds;
}

double CostModel::device_seconds(const Survey& survey, bool downloads_result) {
  double seconds =
      kOperatorSeconds + (downloads_result ? value_count(*survey.nodes.back()) * kDownloadedValueSeconds : 0);
  for (const PlanNode* node : survey.nodes) {
    seconds += own_seconds(*node, kDevice) + (node->as<Filter>() || node->as<Project>() ? 0 : kOperatorSeconds);
  }
  for (const auto& [node, table] : survey.tables) {
    seconds += table->decoded_value_count(source_columns(*node->as<Scan>())) * kHostInputValueSeconds;
  }
  for (const PlanNode* input : survey.host_inputs)
    seconds += cpu_seconds(*input) + value_count(*input) * kHostInputValueSeconds;
  return seconds;
}

double CostModel::upload_seconds(std::uint64_t bytes) {
  constexpr double kBytesPerSecond = 10e9;
  return static_cast<double>(bytes) / kBytesPerSecond;
}

double CostModel::compile_seconds(std::size_t kernel_count) {
  constexpr double kSecondsPerKernel = 0.5;
  return std::ceil(static_cast<double>(kernel_count) / static_cast<double>(available_cpu_count())) * kSecondsPerKernel;
}

}  // namespace tiercel::gpu
