// From source text to kernels that can be launched. Threads share the cache.
//
// Source may include "gpu/device/NAME.h" and "types/core/NAME.h", which are built into the library, and nothing else.
// It is C++20, functions need no __device__, and a * b + c is never fused. A compiled program is kept in memory and on
// disk, under a hash of its source, those headers, the options, the architecture and the version of NVRTC.
#pragma once

#include <memory>
#include <string>

#include "gpu/runtime/device.h"

namespace tiercel::gpu {

struct LaunchShape {
  std::uint32_t blocks = 1;
  std::uint32_t threads = 256;     // A multiple of 32.
  std::uint32_t shared_bytes = 0;  // For launch_shared_memory().
};

class Program;
using ProgramPtr = std::shared_ptr<const Program>;

// It lasts as long as its program.
struct Kernel {
  const Program* program = nullptr;
  void* function = nullptr;
  std::uint32_t registers = 0;
  std::uint32_t local_bytes = 0;  // For each thread: spilled registers, and arrays that could not stay in any.
  std::uint32_t static_shared_bytes = 0;

  // How many blocks the whole device runs at once: the grid for a kernel whose blocks claim tiles. At least 1.
  std::uint32_t resident_blocks(std::uint32_t threads, std::uint32_t shared_bytes = 0) const;
};

// One source, loaded on the device. It may define several kernels.
class Program : public std::enable_shared_from_this<Program> {
 public:
  virtual ~Program() = default;
  virtual const Kernel& kernel(const std::string& name) const = 0;
  // What the compiler reported, over all of the kernels.
  virtual std::size_t spilled_bytes() const = 0;
  virtual Context& context() const = 0;
};

struct KernelCacheCounts {
  std::uint64_t compiled = 0;
  std::uint64_t read_from_disk = 0;
};

class KernelCache {
 public:
  explicit KernelCache(Device& device);
  // Waits for the compilations that have begun, and drops the rest.
  ~KernelCache();

  // Waits for the program, or compiles it on this thread. Throws kCompile with the compiler's messages.
  ProgramPtr get(const std::string& source);
  // Never waits. If the program is not loaded yet, returns null and has it compiled in the background, beside others.
  // So find() on all of a query's sources, and then get() on each, compiles them at once. It throws as get() does.
  ProgramPtr find(const std::string& source);

  KernelCacheCounts counts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tiercel::gpu
