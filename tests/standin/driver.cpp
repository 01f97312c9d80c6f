// The driver's entry points. One lock covers them all. Stream work is only queued, and runs when something waits for
// it; that of other streams runs first or stays behind by chance.
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "tests/standin/block.h"
#include "tests/standin/memory.h"
#include "tests/standin/module.h"

namespace tiercel::standin {
namespace {

constexpr Result kErrorInvalidValue = 1;
constexpr int kMultiprocessors = 2;
constexpr int kBlocksPerMultiprocessor = 2;

struct Stream {
  std::deque<std::function<void()>> work;
  std::uint64_t done_count = 0;
};

struct Event {
  Stream* stream = nullptr;
  std::uint64_t position = 0;
};

// Live objects of one kind.
template <typename T>
struct Handles {
  template <typename... Arguments>
  Handle create(Arguments... arguments) {
    auto object = std::make_unique<T>(arguments...);
    Handle handle = object.get();
    objects.emplace(handle, std::move(object));
    return handle;
  }
  T& operator[](Handle handle) {
    require(objects.contains(handle), "a handle is not valid");
    return *objects[handle];
  }
  void destroy(Handle handle) { require(objects.erase(handle) == 1, "a handle is not valid"); }

  std::map<Handle, std::unique_ptr<T>> objects;
};

struct Machine {
  void run_until(Stream& stream, std::uint64_t position) {
    if (stream.done_count >= position) return;
    device_memory.set_accessible(true);
    for (; stream.done_count < position; ++stream.done_count) {
      stream.work.front()();
      stream.work.pop_front();
    }
    device_memory.set_accessible(false);
  }
  void finish(Stream& stream) { run_until(stream, stream.done_count + stream.work.size()); }
  void finish_all() {
    for (const auto& [handle, stream] : streams.objects) finish(*stream);
  }

  std::mutex mutex;
  const std::size_t memory_bytes = number_setting("MEMORY_BYTES", std::size_t{16} << 30);
  int retain_count = 0;
  AddressSpace device_memory{"device memory"};
  AddressSpace pinned_memory{"pinned memory"};
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Module> modules;
};

Machine& machine() {
  static Machine& instance = *new Machine;
  return instance;
}

thread_local int pushed_contexts = 0;

bool is_planned_failure() { return counts_down_to(controls().calls_to_failure); }

// A call that releases something, and so never fails.
template <typename Body>
Result in_context(const Body& body) {
  require_context();
  const std::scoped_lock lock(machine().mutex);
  body(machine());
  return kSuccess;
}

template <typename Body>
Result may_fail(const Body& body, Result failure = kErrorLaunchFailed) {
  return is_planned_failure() ? failure : in_context(body);
}

Result enqueue(Handle stream, std::function<void()> work) {
  return may_fail([&](Machine& gpu) { gpu.streams[stream].work.push_back(std::move(work)); });
}

// These are called as the work runs, so they also find memory that was freed too early.
void* on_device(Address start, std::size_t bytes) { return machine().device_memory.resolve(start, bytes); }
void* pinned(const void* start, std::size_t bytes) {
  return machine().pinned_memory.resolve(reinterpret_cast<Address>(start), bytes);
}

template <typename T>
Result answer(T* target, std::type_identity_t<T> value) {
  *target = value;
  return kSuccess;
}

Function& function_of(Handle handle) { return *static_cast<Function*>(handle); }

}  // namespace

void require_context() { require(pushed_contexts > 0, "a call was made with no current context"); }

void with_device_memory(Address start, std::size_t bytes, const std::function<void(void*)>& use) {
  in_context([&](Machine& gpu) {
    gpu.device_memory.set_accessible(true);
    use(on_device(start, bytes));
    gpu.device_memory.set_accessible(false);
  });
}

Result cuInit(unsigned) {
  static std::once_flag once;
  if (!kSanitized) std::call_once(once, explain_segmentation_faults);
  return number_setting("DEVICES", 1) == 0 ? kErrorNoDevice : kSuccess;
}

Result cuGetErrorName(Result result, const char** name) {
  if (result == kErrorOutOfMemory) return answer(name, "CUDA_ERROR_OUT_OF_MEMORY");
  return result == kErrorLaunchFailed ? answer(name, "CUDA_ERROR_LAUNCH_FAILED") : kErrorInvalidValue;
}

Result cuDriverGetVersion(int* version) { return answer(version, 13000); }
Result cuDeviceGetCount(int* count) { return answer(count, 1); }
Result cuDeviceGet(int* device, int ordinal) { return ordinal == 0 ? answer(device, 0) : kErrorInvalidValue; }
Result cuDeviceTotalMem_v2(std::size_t* bytes, int) { return answer(bytes, machine().memory_bytes); }

Result cuDeviceGetName(char* name, int capacity, int) {
  std::snprintf(name, static_cast<std::size_t>(capacity), "Stand-in (no GPU)");
  return kSuccess;
}

Result cuDeviceGetAttribute(int* value, int attribute, int) {
  const std::map<int, int> values = {{kDeviceMultiprocessorCount, kMultiprocessors},
                                     {kDeviceLevel2CacheBytes, 50 << 20},
                                     {kDeviceArchitectureMajor, 9},
                                     {kDeviceArchitectureMinor, 0},
                                     {kDeviceMaxSharedBytes, kMaxSharedBytes}};
  return values.contains(attribute) ? answer(value, values.at(attribute)) : kErrorInvalidValue;
}

Result cuDevicePrimaryCtxRetain(Handle* context, int) {
  if (is_planned_failure()) return kErrorOutOfMemory;
  const std::scoped_lock lock(machine().mutex);
  ++machine().retain_count;
  return answer(context, &machine());
}

Result cuDevicePrimaryCtxRelease_v2(int) {
  Machine& gpu = machine();
  const std::scoped_lock lock(gpu.mutex);
  require(gpu.retain_count > 0, "the context was released too often");
  require(pushed_contexts == 0, "the context was left current");
  if (--gpu.retain_count > 0) return kSuccess;
  require(gpu.device_memory.empty() && gpu.pinned_memory.empty(), "memory has leaked");
  require(cufile_is_idle(), "a file or a buffer is still registered with cuFile");
  require(gpu.streams.objects.empty() && gpu.events.objects.empty() && gpu.modules.objects.empty(),
          "a stream, event or module has leaked");
  return kSuccess;
}

Result cuCtxPushCurrent_v2(Handle context) {
  ++pushed_contexts;
  return in_context([&](Machine& gpu) { require(context == &gpu && gpu.retain_count > 0, "a context is not valid"); });
}

Result cuCtxPopCurrent_v2(Handle* context) {
  require(pushed_contexts-- > 0, "no context is current");
  return answer(context, &machine());
}

Result cuMemGetInfo_v2(std::size_t* free_bytes, std::size_t* total_bytes) {
  return may_fail([&](Machine& gpu) {
    *total_bytes = gpu.memory_bytes;
    *free_bytes = gpu.memory_bytes - controls().device_bytes;
  });
}

Result cuMemAlloc_v2(Address* start, std::size_t bytes) {
  if (controls().device_bytes + bytes > machine().memory_bytes) return kErrorOutOfMemory;
  const auto allocate = [&](Machine& gpu) {
    const GuardedBytes& memory = gpu.device_memory.allocate(bytes);
    memory.set_accessible(false);
    *start = reinterpret_cast<Address>(memory.data());
    controls().device_bytes += bytes;
    ++controls().allocation_calls;
  };
  return may_fail(allocate, kErrorOutOfMemory);
}

Result cuMemFree_v2(Address start) {
  return in_context([&](Machine& gpu) {
    gpu.finish_all();
    const std::size_t bytes = gpu.device_memory.free(start);
    require(!is_registered_with_cufile(start, bytes), "memory was freed that is registered with cuFile");
    controls().device_bytes -= bytes;
  });
}

Result cuMemHostAlloc(void** start, std::size_t bytes, unsigned) {
  ++controls().allocation_calls;
  return may_fail([&](Machine& gpu) { *start = gpu.pinned_memory.allocate(bytes).data(); }, kErrorOutOfMemory);
}

Result cuMemFreeHost(void* start) {
  return in_context([&](Machine& gpu) {
    gpu.finish_all();
    gpu.pinned_memory.free(reinterpret_cast<Address>(start));
  });
}

Result cuMemcpyHtoDAsync_v2(Address target, const void* source, std::size_t bytes, Handle stream) {
  return enqueue(stream, [=] { std::memcpy(on_device(target, bytes), pinned(source, bytes), bytes); });
}

Result cuMemcpyDtoHAsync_v2(void* target, Address source, std::size_t bytes, Handle stream) {
  return enqueue(stream, [=] { std::memcpy(pinned(target, bytes), on_device(source, bytes), bytes); });
}

Result cuMemcpyDtoDAsync_v2(Address target, Address source, std::size_t bytes, Handle stream) {
  require(target + bytes <= source || source + bytes <= target, "a copy overlaps itself");
  return enqueue(stream, [=] { std::memcpy(on_device(target, bytes), on_device(source, bytes), bytes); });
}

Result cuMemsetD8Async(Address target, unsigned char byte, std::size_t bytes, Handle stream) {
  return enqueue(stream, [=] { std::memset(on_device(target, bytes), byte, bytes); });
}

Result cuStreamCreate(Handle* stream, unsigned) {
  return may_fail([&](Machine& gpu) { *stream = gpu.streams.create(); });
}

Result cuStreamDestroy_v2(Handle stream) {
  return in_context([&](Machine& gpu) {
    gpu.finish(gpu.streams[stream]);
    gpu.streams.destroy(stream);
  });
}

Result cuEventCreate(Handle* event, unsigned flags) {
  require((flags & kEventBlockingSync) != 0, "a wait on this event would burn a core");
  return may_fail([&](Machine& gpu) { *event = gpu.events.create(); });
}

Result cuEventRecord(Handle event, Handle stream) {
  return may_fail([&](Machine& gpu) {
    Stream& queue = gpu.streams[stream];
    gpu.events[event] = {&queue, queue.done_count + queue.work.size()};
  });
}

Result cuEventSynchronize(Handle handle) {
  stall();
  return may_fail([&](Machine& gpu) {
    for (const auto& [other, stream] : gpu.streams.objects) {
      if (!stream->work.empty() && random_number() % 4 == 0) gpu.finish(*stream);
    }
    if (const Event& event = gpu.events[handle]; event.stream != nullptr)
      gpu.run_until(gpu.streams[event.stream], event.position);
  });
}

Result cuEventDestroy_v2(Handle event) {
  return in_context([&](Machine& gpu) { gpu.events.destroy(event); });
}

Result cuModuleLoadData(Handle* module, const void* image) {
  return may_fail([&](Machine& gpu) { *module = gpu.modules.create(image); }, kErrorOutOfMemory);
}

Result cuModuleUnload(Handle module) {
  return in_context([&](Machine& gpu) {
    gpu.finish_all();
    gpu.modules.destroy(module);
  });
}

Result cuModuleGetFunction(Handle* function, Handle module, const char* name) {
  const Result result = may_fail([&](Machine& gpu) { *function = gpu.modules[module].function(name); });
  return result == kSuccess && *function == nullptr ? kErrorNotFound : result;
}

Result cuFuncGetAttribute(int* value, int attribute, Handle function) {
  // It knows only the sum over the module's kernels.
  const std::size_t shared_bytes = std::min(function_of(function).static_shared_bytes(), kDefaultSharedBytes);
  return may_fail(
      [&](Machine&) { *value = attribute == kFunctionStaticSharedBytes ? static_cast<int>(shared_bytes) : 0; });
}

Result cuFuncSetAttribute(Handle function, int attribute, int value) {
  const auto bytes = static_cast<std::size_t>(value);
  require(attribute == kFunctionMaxLaunchSharedBytes && bytes <= kMaxSharedBytes, "a kernel's attribute is not valid");
  return may_fail([&](Machine&) { function_of(function).max_launch_shared_bytes = bytes; });
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Handle, int, std::size_t) {
  return may_fail([&](Machine&) { *blocks = kBlocksPerMultiprocessor; });
}

Result cuLaunchKernel(Handle handle, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                      unsigned block_y, unsigned block_z, unsigned shared_bytes, Handle stream, void** parameters,
                      void** extra) {
  const Function& function = function_of(handle);
  require(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1 && blocks > 0 && blocks < 1U << 31 &&
              threads > 0 && threads % kWarpLanes == 0 && threads <= function.entry->max_threads &&
              shared_bytes <= function.max_launch_shared_bytes,
          "{} cannot be launched with {} blocks of {} threads and {} shared bytes", function.name, blocks, threads,
          shared_bytes);
  require(parameters == nullptr && extra[0] == reinterpret_cast<void*>(kLaunchArguments) &&
              extra[2] == reinterpret_cast<void*>(kLaunchArgumentBytes) && extra[4] == nullptr,
          "a launch has no arguments");
  std::string arguments(static_cast<const char*>(extra[1]), *static_cast<const std::size_t*>(extra[3]));
  require(arguments.size() == function.entry->argument_bytes, "{} takes {} bytes of arguments, not {}", function.name,
          function.entry->argument_bytes, arguments.size());
  ++controls().launches;
  return enqueue(stream, [=, &function, arguments = std::move(arguments)] {
    function.run(blocks, threads, shared_bytes, arguments);
  });
}

}  // namespace tiercel::standin
