// A subtree that runs on the device, as a source of batches.
//
// Until its first rows are on the host, any error but an interruption makes it decline, and the CPU runs the subtree
// from the start. So it is always the CPU that decides whether a query fails, and how.
#pragma once

#include "execution/backend.h"
#include "gpu/operators/row_output.h"
#include "gpu/placement/plan_chains.h"

namespace tiercel::gpu {

// What reads the subtree's rows.
struct Consumer {
  const TopN* top_n = nullptr;
  bool is_share = false;  // Then they stay on the device, for any number of scans.
};

class DeviceOffload final : public Offload {
 public:
  // Generates all kernels, and compiles none. Throws NotOnDevice.
  DeviceOffload(const Survey& survey, const Consumer& consumer, Placement& placement, Device& device);

  // Has those that are not ready compiled in the background, and returns how many they are.
  std::size_t request_kernels();
  void set_reason(std::string reason) { reason_ = std::move(reason); }

  const PlanNode& node() const { return node_; }
  Int128 max_rows() const { return max_rows_; }
  // For a share. They are there after compute_share().
  std::shared_ptr<const DeviceRows> shared_rows() const { return shared_rows_; }

  std::vector<const PlanNode*> host_inputs() const override;
  void provide(const PlanNode& host_input, const BatchCollection& rows) override { provided_[&host_input] = &rows; }
  bool has_more() const override { return has_more_; }
  bool declined() const override { return declined_; }
  std::size_t prepare() override;
  std::unique_ptr<MorselStream> open() override;
  void describe(Details& details) const override;

 private:
  // Runs `work`, and returns false if that made it decline.
  bool attempt(FunctionRef<void()> work);
  void run_steps();
  bool compute_share();
  void download_window();
  std::uint64_t window_rows() const;

  const PlanNode& node_;
  Placement& placement_;
  Device& device_;
  ColumnTable columns_;
  std::vector<const PlanNode*> own_host_inputs_;
  std::vector<DeviceOffload*> shares_;
  std::unordered_map<const PlanNode*, const BatchCollection*> provided_;
  Int128 max_rows_ = 0;

  HostInputRows host_input_rows_;
  std::vector<DeviceStep> steps_;
  std::vector<std::shared_ptr<PipelineKernel>> kernels_;
  std::unique_ptr<RowOutput> output_;
  std::shared_ptr<DeviceRows> shared_rows_;
  std::uint64_t next_shared_row_ = 0;

  std::optional<HostRows> window_;
  std::unique_ptr<Run> run_;
  bool has_more_ = false;
  bool declined_ = false;
  std::string reason_;
};

}  // namespace tiercel::gpu
