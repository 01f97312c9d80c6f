// One GPU, as one database uses it. Threads share it, and it outlives its buffers, streams and kernels.
//
// It works in the device's primary context, which it pushes around each call and never resets or reconfigures, so a
// host program's own CUDA work goes on beside it. Every failure is a DeviceError. After a fault, all calls fail.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/memory_pool.h"
#include "gpu/runtime/device_buffer.h"
#include "gpu/runtime/device_error.h"

namespace tiercel::gpu {

class Context;
class KernelCache;

struct DeviceProperties {
  int ordinal = 0;
  std::string name;
  int architecture = 0;  // 90 for sm_90.
  std::size_t memory_bytes = 0;
  std::uint32_t multiprocessor_count = 0;
  std::size_t level2_cache_bytes = 0;
  std::size_t max_shared_bytes = 0;  // For one block.
};

// Loads the driver. Throws kUnavailable, with the reason, rather than return none.
std::vector<DeviceProperties> list_devices();

// Cached data lives apart from a query's buffers, so that neither leaves holes among the other.
enum class BufferUse : std::uint8_t { kWorking, kCached };

class Device {
 public:
  // Takes a large part of a second. Pinned buffers count against the limit of `host_memory`.
  Device(DeviceProperties properties, MemoryPool& host_memory);
  ~Device();

  const DeviceProperties& properties() const { return properties_; }
  // Why it is off, if it is.
  std::optional<std::string> fault() const;

  // Once the pool is warm these make no call to the driver. They evict cached columns before they throw kOutOfMemory.
  DeviceBuffer allocate(std::size_t bytes, BufferUse use = BufferUse::kWorking);
  PinnedBuffer allocate_pinned(std::size_t bytes);

  // With none, the limit is most of what was free when the device was opened.
  void set_limit_bytes(std::optional<std::size_t> bytes);
  std::size_t limit_bytes() const;
  // In live buffers.
  std::size_t used_bytes() const;
  // What is left under the limit, if the cache gave up all that no query has pinned.
  std::size_t available_bytes() const;
  // As for MemoryPool. Set it before threads share the device.
  void set_reclaimer(MemoryReclaimer* reclaimer);
  // Both hand what no buffer uses back to the driver, but the first keeps a reserve for the next statement.
  void trim();
  void release_unused();

  KernelCache& kernels();
  MemoryPool& host_memory();
  // For the runtime's own classes.
  Context& context();

 private:
  struct State;

  DeviceProperties properties_;
  std::unique_ptr<State> state_;
};

}  // namespace tiercel::gpu
