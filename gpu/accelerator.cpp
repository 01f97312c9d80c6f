#include "gpu/accelerator.h"

#include <algorithm>
#include <atomic>

#include "gpu/columns/column_cache.h"
#include "gpu/runtime/background_work.h"

namespace tiercel::gpu {
namespace {

constexpr int kMinArchitecture = 75;

DeviceProperties choose_device() {
  const std::vector<DeviceProperties> devices = list_devices();
  const auto usable =
      std::ranges::find_if(devices, [](const auto& device) { return device.architecture >= kMinArchitecture; });
  if (usable != devices.end()) return *usable;
  throw DeviceError(DeviceFailure::kUnavailable,
                    fmt::format("{} is sm_{}, and at least sm_{} is needed", devices[0].name, devices[0].architecture,
                                kMinArchitecture));
}

struct OpenDevice {
  explicit OpenDevice(MemoryPool& host_memory) : device(choose_device(), host_memory), columns(device) {}

  Device device;
  ColumnCache columns;
};

}  // namespace

struct Accelerator::State {
  explicit State(MemoryPool& memory) : host_memory(memory) {}

  void open() {
    if (settled) return;
    const std::scoped_lock opening(opening_mutex);
    if (settled) return;
    std::unique_ptr<OpenDevice> result;
    try {
      result = std::make_unique<OpenDevice>(host_memory);
      static std::once_flag once;
      std::call_once(once, finish_background_work_at_exit);
    } catch (const DeviceError& error) {
      failure = error.message();
    }
    const std::scoped_lock lock(limit_mutex);
    if (result) result->device.set_limit_bytes(limit_bytes);
    opened = std::move(result);
    settled = true;
  }

  OpenDevice* current() const { return settled ? opened.get() : nullptr; }
  Device* usable_device() const { return current() != nullptr && !opened->device.fault() ? &opened->device : nullptr; }

  MemoryPool& host_memory;
  std::mutex opening_mutex;
  std::atomic<bool> requested = false;
  std::atomic<bool> settled = false;  // From then on the next two never change.
  std::unique_ptr<OpenDevice> opened;
  std::string failure;
  std::mutex limit_mutex;
  std::optional<std::size_t> limit_bytes;  // Guarded by limit_mutex.
  BackgroundWork opener{1};
};

Accelerator::Accelerator(MemoryPool& host_memory) : state_(std::make_unique<State>(host_memory)) {}
Accelerator::~Accelerator() = default;

Device* Accelerator::device() {
  state_->open();
  return state_->usable_device();
}

Device* Accelerator::device_if_ready() {
  if (!state_->settled && !state_->requested.exchange(true)) {
    state_->opener.submit([state = state_.get()] { state->open(); });
  }
  return state_->usable_device();
}

bool Accelerator::is_unavailable() const { return state_->settled && state_->usable_device() == nullptr; }

std::string Accelerator::unavailable_reason() const {
  if (state_->settled && !state_->opened) return state_->failure;
  const std::optional<std::string> fault = state_->settled ? state_->opened->device.fault() : std::nullopt;
  return fault.value_or("the GPU was not open yet");
}

std::vector<GpuStatus> Accelerator::status() {
  const std::string reason = device() != nullptr ? "ready" : unavailable_reason();
  std::vector<DeviceProperties> devices;
  try {
    devices = list_devices();
  } catch (const DeviceError& error) {
    return {{.status = error.message()}};
  }
  trim();
  const OpenDevice* opened = state_->current();
  std::vector<GpuStatus> rows;
  for (const DeviceProperties& device : devices) {
    GpuStatus& row = rows.emplace_back(
        GpuStatus{device.ordinal, device.name, fmt::format("sm_{}", device.architecture), device.memory_bytes});
    const bool is_chosen = opened != nullptr && opened->device.properties().ordinal == device.ordinal;
    row.status = is_chosen || opened == nullptr ? reason : "a database uses only one GPU";
    if (!is_chosen) continue;
    row.limit_bytes = opened->device.limit_bytes();
    row.used_bytes = opened->device.used_bytes();
    row.cached_bytes = opened->columns.cached_bytes();
  }
  return rows;
}

ColumnCache& Accelerator::columns() {
  TIERCEL_CHECK(state_->current() != nullptr);
  return state_->opened->columns;
}

void Accelerator::set_memory_limit(std::optional<std::size_t> bytes) {
  const std::scoped_lock lock(state_->limit_mutex);
  if (std::exchange(state_->limit_bytes, bytes) == bytes) return;
  if (OpenDevice* opened = state_->current()) opened->device.set_limit_bytes(bytes);
}

void Accelerator::stop_prefetching() {
  if (OpenDevice* opened = state_->current()) opened->columns.stop_prefetching();
}

void Accelerator::trim() {
  OpenDevice* opened = state_->current();
  if (opened == nullptr) return;
  opened->columns.drop_unreachable();
  opened->device.trim();
}

}  // namespace tiercel::gpu
