#include "gpu/runtime/device.h"

#include <algorithm>

#include "common/shared_library.h"
#include "gpu/runtime/block_pool.h"
#include "gpu/runtime/kernel_cache.h"
#include "gpu/runtime/libraries.h"

namespace tiercel::gpu {
namespace {

constexpr std::size_t kMaxDeviceSlabBytes = std::size_t{1} << 30;
constexpr std::size_t kMaxPinnedSlabBytes = std::size_t{256} << 10;

// Whether the call found the memory.
template <typename Call>
bool finds_memory(const Call& call) {
  try {
    call();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
    return false;
  }
}

class DeviceSlabs final : public SlabSource {
 public:
  explicit DeviceSlabs(Context& context) : context_(context) {}

  std::optional<std::uint64_t> acquire(std::size_t bytes) override {
    cuda::Address start = 0;
    if (!finds_memory([&] { TIERCEL_CUDA(context_, cuMemAlloc_v2, &start, bytes); })) return std::nullopt;
    return start;
  }
  void release(std::uint64_t start) noexcept override {
    context_.run_unchecked([&](const cuda::Driver& driver) { return driver.cuMemFree_v2(start); });
  }

 private:
  Context& context_;
};

class PinnedSlabs final : public SlabSource {
 public:
  PinnedSlabs(Context& context, MemoryPool& memory) : context_(context), memory_(memory) {}

  std::optional<std::uint64_t> acquire(std::size_t bytes) override {
    Buffer charge;
    void* pinned = nullptr;
    const bool found = finds_memory([&] {
      charge = memory_.allocate(bytes);
      TIERCEL_CUDA(context_, cuMemHostAlloc, &pinned, bytes, 0);
    });
    if (!found) return std::nullopt;
    return charges_.emplace(reinterpret_cast<std::uint64_t>(pinned), std::move(charge)).first->first;
  }
  void release(std::uint64_t start) noexcept override {
    void* pinned = reinterpret_cast<void*>(start);
    context_.run_unchecked([&](const cuda::Driver& driver) { return driver.cuMemFreeHost(pinned); });
    charges_.erase(start);
  }

 private:
  Context& context_;
  MemoryPool& memory_;
  // Buffers that are never touched, and only count the slabs against the limit. The pool's mutex guards them.
  std::map<std::uint64_t, Buffer> charges_;
};

bool checks_memory() { return environment_variable("TIERCEL_GPU_EXACT_ALLOCATIONS") == "1"; }

// The rest is for the driver, for kernels' code, and for other programs.
std::size_t default_limit_bytes(Context& context) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  TIERCEL_CUDA(context, cuMemGetInfo_v2, &free_bytes, &total_bytes);
  return free_bytes / 10 * 9;
}

DeviceProperties describe_device(const cuda::Driver& driver, int ordinal) {
  const auto check = [&](cuda::Result result) {
    if (result == cuda::kSuccess) return;
    throw DeviceError(DeviceFailure::kUnavailable, "the GPU does not answer: " + error_name(driver, result));
  };
  int device = 0;
  check(driver.cuDeviceGet(&device, ordinal));
  const auto attribute = [&](int which) {
    int value = 0;
    check(driver.cuDeviceGetAttribute(&value, which, device));
    return value;
  };
  char name[256] = {};
  check(driver.cuDeviceGetName(name, sizeof(name) - 1, device));
  std::size_t memory_bytes = 0;
  check(driver.cuDeviceTotalMem_v2(&memory_bytes, device));
  return {.ordinal = ordinal,
          .name = name,
          .architecture = attribute(cuda::kDeviceArchitectureMajor) * 10 + attribute(cuda::kDeviceArchitectureMinor),
          .memory_bytes = memory_bytes,
          .multiprocessor_count = static_cast<std::uint32_t>(attribute(cuda::kDeviceMultiprocessorCount)),
          .level2_cache_bytes = static_cast<std::size_t>(attribute(cuda::kDeviceLevel2CacheBytes)),
          .max_shared_bytes = static_cast<std::size_t>(attribute(cuda::kDeviceMaxSharedBytes))};
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

std::vector<DeviceProperties> list_devices() {
  const cuda::Driver& driver = load_driver();
  int count = 0;
  if (driver.cuDeviceGetCount(&count) != cuda::kSuccess || count == 0) {
    throw DeviceError(DeviceFailure::kUnavailable, "the CUDA driver sees no device");
  }
  std::vector<DeviceProperties> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) devices.push_back(describe_device(driver, ordinal));
  return devices;
}

struct Device::State {
  State(const DeviceProperties& properties, MemoryPool& memory)
      : host_memory(memory), context(properties.ordinal, properties.multiprocessor_count) {}

  MemoryPool& host_memory;
  Context context;
  std::size_t default_limit = default_limit_bytes(context);
  DeviceSlabs device_slabs{context};
  PinnedSlabs pinned_slabs{context, host_memory};
  BlockPool device_pool{context, device_slabs, checks_memory() ? 0 : kMaxDeviceSlabBytes};
  BlockPool pinned_pool{context, pinned_slabs, kMaxPinnedSlabBytes};
  MemoryReclaimer* reclaimer = nullptr;
  std::optional<KernelCache> kernels;
};

Device::Device(DeviceProperties properties, MemoryPool& host_memory)
    : properties_(std::move(properties)), state_(std::make_unique<State>(properties_, host_memory)) {
  set_limit_bytes(std::nullopt);
  state_->kernels.emplace(*this);
}

Device::~Device() { state_->kernels.reset(); }

std::optional<std::string> Device::fault() const { return state_->context.fault(); }

DeviceBuffer Device::allocate(std::size_t bytes, BufferUse use) {
  for (bool evicted = true;;) {
    if (auto block = state_->device_pool.try_allocate(bytes, use)) return DeviceBuffer(std::move(*block));
    if (!evicted || state_->reclaimer == nullptr || bytes > available_bytes()) break;
    // One more try follows even if this freed nothing, since another thread may have.
    evicted = state_->reclaimer->reclaim(bytes);
  }
  throw DeviceError(
      DeviceFailure::kOutOfMemory,
      fmt::format("could not allocate {:.1f} MiB on the GPU with {:.1f} MiB in use and a limit of {:.1f} MiB",
                  mebibytes(bytes), mebibytes(used_bytes()), mebibytes(limit_bytes())));
}

PinnedBuffer Device::allocate_pinned(std::size_t bytes) {
  if (auto block = state_->pinned_pool.try_allocate(bytes, BufferUse::kWorking)) return PinnedBuffer(std::move(*block));
  throw DeviceError(DeviceFailure::kOutOfMemory, fmt::format("could not pin {:.1f} MiB of memory", mebibytes(bytes)));
}

void Device::set_limit_bytes(std::optional<std::size_t> bytes) {
  const std::size_t limit = std::min(bytes.value_or(state_->default_limit), properties_.memory_bytes);
  state_->device_pool.set_limit_bytes(limit);
  if (const std::size_t used = used_bytes(); used > limit && state_->reclaimer != nullptr) {
    state_->reclaimer->reclaim(used - limit);
  }
  state_->device_pool.trim(0);
}

std::size_t Device::limit_bytes() const { return state_->device_pool.limit_bytes(); }
std::size_t Device::used_bytes() const { return state_->device_pool.used_bytes(); }

std::size_t Device::available_bytes() const {
  const std::size_t room = limit_bytes() + (state_->reclaimer != nullptr ? state_->reclaimer->cached_bytes() : 0);
  return room - std::min(room, used_bytes());
}

void Device::set_reclaimer(MemoryReclaimer* reclaimer) { state_->reclaimer = reclaimer; }

void Device::trim() {
  if (fault()) return release_unused();
  state_->device_pool.trim(limit_bytes() / 3);
  state_->pinned_pool.trim(state_->host_memory.limit_bytes() / 64);
}

void Device::release_unused() {
  state_->device_pool.trim(0);
  state_->pinned_pool.trim(0);
}

KernelCache& Device::kernels() { return *state_->kernels; }
MemoryPool& Device::host_memory() { return state_->host_memory; }
Context& Device::context() { return state_->context; }

}  // namespace tiercel::gpu
