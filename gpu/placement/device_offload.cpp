#include "gpu/placement/device_offload.h"

#include <algorithm>

#include "common/system.h"
#include "execution/batch_collection.h"
#include "gpu/operators/top_n_bound.h"

namespace tiercel::gpu {
namespace {

constexpr std::size_t kMorselRows = 16 * kBatchRows;

class WindowStream final : public MorselStream {
 public:
  WindowStream(const HostRows& rows, MemoryPool& memory) : rows_(rows), arena_(memory) {}

  void start(std::size_t morsel) override {
    next_ = morsel * kMorselRows;
    end_ = std::min(next_ + kMorselRows, rows_.count());
  }

  bool next(Batch& batch) override {
    if (next_ >= end_) return false;
    arena_.reset();
    rows_.read(next_, batch, arena_);
    next_ += batch.row_count;
    return true;
  }

 private:
  const HostRows& rows_;
  Arena arena_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
};

void describe_files(const FileTraffic& files, Operator::Details& details) {
  if (files.direct_bytes + files.staged_bytes + files.decoded_bytes == 0) return;
  details.emplace_back("File Bytes", fmt::format("{} by cuFile, {} by pinned staging, {} decoded by the CPU",
                                                 files.direct_bytes, files.staged_bytes, files.decoded_bytes));
  if (files.staged_bytes != 0) details.emplace_back("Staged Because", files.staging_reason);
}

}  // namespace

DeviceOffload::DeviceOffload(const Survey& survey, const Consumer& consumer, Placement& placement, Device& device)
    : node_(*survey.nodes.back()),
      placement_(placement),
      device_(device),
      columns_(placement.query.columns),
      own_host_inputs_(survey.host_inputs),
      shares_(survey.shares),
      shared_rows_(consumer.is_share ? std::make_shared<DeviceRows>() : nullptr) {
  for (const PlanNode* input : own_host_inputs_) host_input_rows_[input] = std::make_shared<DeviceRows>();
  Planning planning = {columns_, placement.query.optimizations, placement.statistics, device, placement.knobs};
  ChainList chains = plan_chains(planning, survey, host_input_rows_, placement);
  for (const Chain& chain : chains) max_rows_ += chain.max_rows;
  if (consumer.top_n != nullptr) chains = bound_for_top_n(planning, *consumer.top_n, node_, std::move(chains));
  output_ = std::make_unique<RowOutput>(planning, chains, node_.outputs);
  steps_ = std::move(planning.steps);
  kernels_ = std::move(planning.kernels);
}

std::size_t DeviceOffload::request_kernels() {
  std::size_t missing = device_.kernels().find(fixed_kernels_source()) ? 0 : 1;
  for (const auto& kernel : kernels_) missing += device_.kernels().find(kernel->source()) ? 0 : 1;
  return missing;
}

std::vector<const PlanNode*> DeviceOffload::host_inputs() const {
  std::vector<const PlanNode*> inputs = own_host_inputs_;
  for (const DeviceOffload* share : shares_) {
    for (const auto& [input, rows] : share->provided_) inputs.push_back(input);
  }
  return inputs;
}

bool DeviceOffload::attempt(FunctionRef<void()> work) {
  if (declined_) return false;
  try {
    work();
    return true;
  } catch (const Error& error) {
    // Under 'force' a bug must show.
    const bool shows_bug = error.code() == ErrorCode::kInternal && placement_.mode == GpuMode::kForce;
    if (error.code() == ErrorCode::kInterrupted || shows_bug || (run_ && run_->has_yielded_rows())) throw;
    reason_ = error.message();
  }
  declined_ = true;
  has_more_ = false;
  // Other offloads may still hold text that a share's run keeps.
  if (!shared_rows_) run_.reset();
  window_.reset();
  output_.reset();
  kernels_.clear();
  steps_.clear();
  host_input_rows_.clear();
  return false;
}

void DeviceOffload::run_steps() {
  check_stack_space();
  for (DeviceOffload* share : shares_) {
    if (!share->compute_share()) throw NotOnDevice("a scan of rows that the CPU holds");
  }
  run_ = std::make_unique<Run>(placement_.query, columns_, device_, placement_.knobs);
  for (const auto& kernel : std::exchange(kernels_, {})) {
    placement_.query.check_interrupt();
    kernel->load(*run_);
  }
  for (const auto& [input, rows] : std::exchange(host_input_rows_, {})) {
    *rows = upload_rows(*run_, layouts_of(input->outputs, columns_), provided_.at(input)->batches());
  }
  for (DeviceStep& step : steps_) std::exchange(step, nullptr)(*run_);
}

bool DeviceOffload::compute_share() {
  return attempt([&] {
    if (run_) return;
    run_steps();
    *shared_rows_ = std::exchange(output_, nullptr)->collect(*run_);
    run_->stream().wait();
  });
}

std::uint64_t DeviceOffload::window_rows() const {
  constexpr std::size_t kMaxWindowBytes = std::size_t{64} << 20;
  constexpr std::size_t kUnknownTextBytes = 1024;
  if (placement_.knobs.window_rows != 0) return placement_.knobs.window_rows;
  std::size_t bytes_per_row = row_bytes(layouts_of(node_.outputs, columns_));
  for (const ColumnId column : node_.outputs) {
    if (columns_[column].layout().lane != Lane::kString) continue;
    const std::size_t longest = columns_[column].facts.max_string_bytes;
    bytes_per_row += longest < kMaxStringBytes ? longest : kUnknownTextBytes;
  }
  const std::size_t bytes =
      std::min({kMaxWindowBytes, device_.available_bytes() / 8, placement_.query.memory.available_bytes() / 8});
  return std::max<std::uint64_t>(bytes / bytes_per_row, 1);
}

void DeviceOffload::download_window() {
  window_.reset();
  Layouts layouts = layouts_of(node_.outputs, columns_);
  if (shared_rows_) {
    const std::uint64_t count = std::min(shared_rows_->count - next_shared_row_, window_rows());
    if (count != 0) window_.emplace(*run_, std::move(layouts), *shared_rows_, next_shared_row_, count);
    next_shared_row_ += count;
  } else {
    if (!run_) run_steps();
    const std::optional<DeviceRows> rows = output_->next(*run_, window_rows());
    if (rows) {
      window_.emplace(*run_, std::move(layouts), *rows, 0, rows->count);
    } else {
      output_.reset();
    }
  }
  has_more_ = window_.has_value();
  if (has_more_) run_->note_yielded_rows();
}

std::size_t DeviceOffload::prepare() {
  if (shared_rows_ && !compute_share()) return 0;
  return attempt([&] { download_window(); }) && window_ ? divide_rounding_up(window_->count(), kMorselRows) : 0;
}

std::unique_ptr<MorselStream> DeviceOffload::open() {
  return std::make_unique<WindowStream>(window_.value(), placement_.query.memory);
}

void DeviceOffload::describe(Details& details) const {
  details.emplace_back("Device", declined_ ? "CPU" : "GPU");
  details.emplace_back("Reason", reason_);
  if (declined_ || !run_) return;
  const RunCounts& counts = run_->counts();
  const StreamCounts& moved = run_->stream().counts();
  details.emplace_back("Stored Rows Read", fmt::format("{}/{}", run_->count_rows_read(), counts.stored_rows));
  details.emplace_back("Bytes Moved", fmt::format("{} of columns and {} more to the device, {} from it",
                                                  counts.column_bytes, moved.uploaded_bytes, moved.downloaded_bytes));
  describe_files(counts.files, details);
  details.emplace_back("Launches", std::to_string(moved.launches));
  details.emplace_back("Deferred Rows", std::to_string(counts.deferred_rows));
  details.emplace_back("Resumes", std::to_string(counts.resumes));
}

}  // namespace tiercel::gpu
