#include "gpu/runtime/kernel_cache.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "common/system.h"
#include "gpu/runtime/background_work.h"
#include "gpu/runtime/compiler.h"
#include "gpu/runtime/context.h"
#include "gpu/runtime/libraries.h"

namespace tiercel::gpu {
namespace {

constexpr std::size_t kMaxPrograms = 1024;
constexpr std::size_t kMaxCompilerThreads = 8;

class LoadedProgram final : public Program {
 public:
  LoadedProgram(Device& device, const CompiledCode& code)
      : context_(device.context()),
        max_shared_bytes_(device.properties().max_shared_bytes),
        spilled_bytes_(code.spilled_bytes) {
    TIERCEL_CUDA(context_, cuModuleLoadData, &module_, code.cubin.data());
  }
  ~LoadedProgram() override {
    context_.run_unchecked([&](const cuda::Driver& driver) { return driver.cuModuleUnload(module_); });
  }

  const Kernel& kernel(const std::string& name) const override {
    const std::scoped_lock lock(mutex_);
    const auto found = kernels_.find(name);
    return found != kernels_.end() ? found->second : kernels_.emplace(name, load_kernel(name)).first->second;
  }
  std::size_t spilled_bytes() const override { return spilled_bytes_; }
  Context& context() const override { return context_; }

 private:
  Kernel load_kernel(const std::string& name) const {
    cuda::Handle function = nullptr;
    context_.run("cuModuleGetFunction", [&](const cuda::Driver& driver) {
      const cuda::Result result = driver.cuModuleGetFunction(&function, module_, name.c_str());
      return result == cuda::kErrorNotFound ? cuda::kSuccess : result;
    });
    if (function == nullptr) throw DeviceError(DeviceFailure::kCompile, "a GPU program has no kernel named " + name);
    const auto attribute = [&](int which) {
      int value = 0;
      TIERCEL_CUDA(context_, cuFuncGetAttribute, &value, which, function);
      return static_cast<std::uint32_t>(value);
    };
    const Kernel kernel = {this, function, attribute(cuda::kFunctionRegisters), attribute(cuda::kFunctionLocalBytes),
                           attribute(cuda::kFunctionStaticSharedBytes)};
    // Without this a launch may ask for only 48 KiB.
    TIERCEL_CUDA(context_, cuFuncSetAttribute, function, cuda::kFunctionMaxLaunchSharedBytes,
                 static_cast<int>(max_shared_bytes_ - kernel.static_shared_bytes));
    return kernel;
  }

  Context& context_;
  std::size_t max_shared_bytes_;
  std::size_t spilled_bytes_;
  cuda::Handle module_ = nullptr;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Kernel> kernels_;  // Guarded by mutex_.
};

// Whoever first wants the program builds it, and the others wait on the mutex.
struct Entry {
  std::mutex building;
  // The cache's mutex guards the rest.
  ProgramPtr program;
  std::optional<DeviceError> compile_error;
  bool queued = false;
  std::uint64_t last_use = 0;

  ProgramPtr outcome() const { return compile_error ? throw *compile_error : program; }
};

}  // namespace

std::uint32_t Kernel::resident_blocks(std::uint32_t threads, std::uint32_t shared_bytes) const {
  Context& context = program->context();
  int blocks = 0;
  TIERCEL_CUDA(context, cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, static_cast<int>(threads),
               shared_bytes);
  return static_cast<std::uint32_t>(std::max(blocks, 1)) * context.multiprocessor_count();
}

struct KernelCache::State {
  explicit State(Device& owner) : device(owner) {}

  // Needs the mutex.
  std::shared_ptr<Entry> entry_for(const std::string& source) {
    std::shared_ptr<Entry>& slot = entries[source];
    if (!slot) slot = std::make_shared<Entry>();
    slot->last_use = ++clock;
    if (entries.size() > kMaxPrograms) {
      entries.erase(std::ranges::min_element(entries, {}, [](const auto& item) { return item.second->last_use; }));
    }
    return slot;
  }

  ProgramPtr build(const std::string& source, Entry& entry) {
    const std::scoped_lock building(entry.building);
    std::unique_lock lock(mutex);
    if (ProgramPtr program = entry.outcome()) return program;
    lock.unlock();
    try {
      const CompiledCode code = read_or_compile(nvrtc, source, device.properties().architecture, disk);
      ++(code.from_disk ? read_from_disk : compiled);
      ProgramPtr program = std::make_shared<LoadedProgram>(device, code);
      lock.lock();
      return entry.program = std::move(program);
    } catch (const DeviceError& error) {
      lock.lock();
      entry.queued = false;
      if (error.failure() == DeviceFailure::kCompile) entry.compile_error = error;
      throw;
    }
  }

  Device& device;
  const cuda::Nvrtc& nvrtc = load_nvrtc();
  CacheFolder disk{kernel_cache_path()};
  std::atomic<std::uint64_t> compiled = 0;
  std::atomic<std::uint64_t> read_from_disk = 0;
  std::mutex mutex;
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries;  // Guarded by mutex.
  std::uint64_t clock = 0;                                          // Likewise.
  BackgroundWork compilers{std::clamp<std::size_t>(available_cpu_count() / 2, 1, kMaxCompilerThreads)};
};

KernelCache::KernelCache(Device& device) : state_(std::make_unique<State>(device)) {}
KernelCache::~KernelCache() = default;

ProgramPtr KernelCache::get(const std::string& source) {
  std::unique_lock lock(state_->mutex);
  const std::shared_ptr<Entry> entry = state_->entry_for(source);
  lock.unlock();
  return state_->build(source, *entry);
}

ProgramPtr KernelCache::find(const std::string& source) {
  state_->device.context().throw_if_faulted();
  const std::scoped_lock lock(state_->mutex);
  const std::shared_ptr<Entry> entry = state_->entry_for(source);
  if (ProgramPtr program = entry->outcome()) return program;
  if (!entry->queued) state_->compilers.submit([state = state_.get(), source, entry] { state->build(source, *entry); });
  entry->queued = true;
  return nullptr;
}

KernelCacheCounts KernelCache::counts() const { return {state_->compiled, state_->read_from_disk}; }

}  // namespace tiercel::gpu
