// A database's way to its GPU. Threads share it. Making one costs nothing: no library is loaded until a device is
// asked for.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/gpu_status.h"
#include "common/memory_pool.h"

namespace tiercel::gpu {

class ColumnCache;
class Device;

// The setting `gpu`.
enum class GpuMode : std::uint8_t { kAuto, kOff, kForce };

class Accelerator {
 public:
  explicit Accelerator(MemoryPool& host_memory);
  ~Accelerator();

  // Opens the device if need be, which takes a large part of a second. Null if there is none, or after a fault.
  Device* device();
  // The same without the wait: the first call starts to open it in the background.
  Device* device_if_ready();
  // Whether it is known by now that there is none, or that it has had a fault. It opens nothing.
  bool is_unavailable() const;
  // Why one of those returned null.
  std::string unavailable_reason() const;
  // Every device of the machine, or one row that says why there is none. It opens the device, as device() does.
  std::vector<GpuStatus> status();
  // Once there has been a device.
  ColumnCache& columns();

  // The setting `gpu_memory_limit`. With none, it is most of the device's free memory.
  void set_memory_limit(std::optional<std::size_t> bytes);
  // After a statement: frees the cached columns of tables that are gone. It opens nothing.
  void trim();
  // Before a store closes, since uploads in the background read it.
  void stop_prefetching();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tiercel::gpu
