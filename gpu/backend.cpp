#include "gpu/backend.h"

#include <algorithm>

#include "gpu/operators/scan.h"
#include "gpu/placement/cost_model.h"
#include "gpu/placement/device_offload.h"

namespace tiercel::gpu {
namespace {

// Under 'auto', less than this never touches the driver.
constexpr double kMinScannedRows = 1e6;
constexpr double kMinCpuSeconds = 2e-3;
// The estimates are rough, and the CPU is the safe choice.
constexpr double kMinSpeedup = 1.5;

bool may_run_on_device(const PlanNode& node) {
  return node.as<Scan>() || node.as<Filter>() || node.as<Project>() || node.as<Join>() || node.as<Aggregate>() ||
         node.as<UnionAll>();
}

// Rows that are only copied, or that come from the host, are not worth the trip.
bool has_work(const Survey& survey) {
  if (survey.tables.empty() && survey.shares.empty()) return false;
  return std::ranges::any_of(survey.nodes, [](const PlanNode* node) {
    const auto* scan = node->as<Scan>();
    return scan != nullptr ? !scan->filters.empty() : !node->as<UnionAll>() && !node->as<SharedScan>();
  });
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(QueryContext& query, Accelerator& accelerator, GpuMode mode)
      : placement_{query, accelerator, mode, TestKnobs::from_environment()}, costs_(query) {}

  std::unique_ptr<Offload> offer(const PlanNode& node) override {
    const Position position = positions_[&node];
    std::unique_ptr<DeviceOffload> offload;
    if (!position.is_settled && may_run_on_device(node)) {
      try {
        offload = place(node, position);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kInterrupted || (is_forced() && error.code() == ErrorCode::kInternal)) throw;
        reasons_.emplace_back(&node, error.message());
      }
    }
    if (!offload) describe_inputs(node);
    if (offload && position.share) placement_.shares[*position.share] = offload.get();
    return offload;
  }

  void describe(PlanProfile& profile) const override {
    for (const auto& [node, reason] : reasons_) {
      profile[node].details.insert(profile[node].details.end(), {{"Device", "CPU"}, {"Reason", reason}});
    }
  }

 private:
  // What a node's ancestors mean for it.
  struct Position {
    bool is_settled = false;  // On the CPU, with all below it.
    bool may_stop_early = false;
    const TopN* top_n = nullptr;
    std::optional<std::uint32_t> share;
  };

  bool is_forced() const { return placement_.mode == GpuMode::kForce; }

  void describe_inputs(const PlanNode& node) {
    const Position position = positions_[&node];
    for (const PlanPtr& input : node.inputs) positions_[input.get()].is_settled = position.is_settled;
    if (node.inputs.empty()) return;
    Position& first = positions_[node.inputs[0].get()];
    first.may_stop_early =
        node.as<Limit>() || (position.may_stop_early && may_run_on_device(node) && !node.as<Aggregate>());
    first.top_n = node.as<TopN>();
    if (const auto* share = node.as<Share>()) first.share = share->id;
  }

  std::nullptr_t settle(const PlanNode& node, std::string reason) {
    positions_[&node].is_settled = true;
    reasons_.emplace_back(&node, std::move(reason));
    return nullptr;
  }

  std::unique_ptr<DeviceOffload> place(const PlanNode& node, const Position& position) {
    Accelerator& accelerator = placement_.accelerator;
    if (accelerator.is_unavailable()) return settle(node, accelerator.unavailable_reason());
    if (!is_forced()) {
      // Under a LIMIT the CPU stops after a few batches, and the device only after a launch.
      if (position.may_stop_early && !node.as<Aggregate>()) return nullptr;
      if (costs_.cpu_seconds(node) < kMinCpuSeconds) return nullptr;
    }
    Device* device = is_forced() ? accelerator.device() : accelerator.device_if_ready();
    if (device == nullptr) return settle(node, accelerator.unavailable_reason());

    const Survey survey = survey_subtree(node, placement_);
    if (!has_work(survey)) return nullptr;
    const Consumer consumer = {position.top_n, position.share.has_value()};
    if (!is_forced()) return place_by_cost(survey, consumer, *device);
    auto offload = std::make_unique<DeviceOffload>(survey, consumer, placement_, *device);
    offload->request_kernels();
    offload->set_reason("gpu = 'force'");
    return offload;
  }

  std::unique_ptr<DeviceOffload> place_by_cost(const Survey& survey, const Consumer& consumer, Device& device) {
    const PlanNode& node = *survey.nodes.back();
    const double cpu_seconds = costs_.cpu_seconds(node);
    const auto is_quicker = [&](double seconds) { return seconds * kMinSpeedup < cpu_seconds; };
    const auto estimates = [&](double seconds) {
      return fmt::format("estimated {:.1f} ms on the GPU and {:.1f} ms on the CPU", seconds * 1000, cpu_seconds * 1000);
    };

    const ColumnBytes bytes = measure_columns(survey, device);
    double seconds = costs_.device_seconds(survey, !consumer.is_share && consumer.top_n == nullptr) +
                     CostModel::upload_seconds(bytes.streamed);
    if (!is_quicker(seconds)) {
      reasons_.emplace_back(&node, estimates(seconds));
      return nullptr;
    }
    // From here on the device wins once it is warm. Until then the CPU works while it warms up in the background.
    seconds += CostModel::upload_seconds(bytes.missing);
    if (!is_quicker(seconds)) {
      prefetch(survey);
      return settle(node, "its columns are being uploaded");
    }
    if (bytes.reads_files && !placement_.accelerator.columns().prepare_for_files()) {
      prefetch(survey);
      return settle(node, "the device is getting ready to read files");
    }
    auto offload = std::make_unique<DeviceOffload>(survey, consumer, placement_, device);
    seconds += CostModel::compile_seconds(offload->request_kernels());
    if (!is_quicker(seconds)) {
      prefetch(survey);
      return settle(node, "its kernels are being compiled");
    }
    offload->set_reason(estimates(seconds));
    return offload;
  }

  struct ColumnBytes {
    std::uint64_t missing = 0;   // From the cache, which has room for them.
    std::uint64_t streamed = 0;  // For every query.
    bool reads_files = false;
  };

  static ColumnBytes measure_columns(const Survey& survey, const Device& device) {
    ColumnBytes bytes;
    for (const auto& [node, table] : survey.tables) {
      const std::vector<std::size_t> columns = source_columns(*node->as<Scan>());
      (table->fits(slice_request(columns, device)) ? bytes.missing : bytes.streamed) += table->missing_bytes(columns);
      bytes.reads_files = bytes.reads_files || table->reads_files(columns);
    }
    return bytes;
  }

  static void prefetch(const Survey& survey) {
    for (const auto& [node, table] : survey.tables) {
      const std::vector<std::size_t> columns = source_columns(*node->as<Scan>());
      if (table->missing_bytes(columns) != 0) table->prefetch(columns);
    }
  }

  Placement placement_;
  CostModel costs_;
  std::unordered_map<const PlanNode*, Position> positions_;
  std::vector<std::pair<const PlanNode*, std::string>> reasons_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const QueryPlan& plan, QueryContext& query, Accelerator& accelerator,
                                      GpuMode mode) {
  if (mode == GpuMode::kOff || (mode == GpuMode::kAuto && scanned_rows(*plan.root) < kMinScannedRows)) return nullptr;
  return std::make_unique<CudaBackend>(query, accelerator, mode);
}

}  // namespace tiercel::gpu
