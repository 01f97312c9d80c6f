// A device for tests: the stand-in, or the machine's own GPU if TIERCEL_TEST_HARDWARE is set.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <random>
#include <vector>

#include "common/shared_library.h"
#include "gpu/runtime/stream.h"
#include "tests/standin/controls.h"

namespace tiercel::gpu {

// This runs before main(), and so before the library is chosen.
inline const bool kOnHardware = [] {
  if (environment_variable("TIERCEL_TEST_HARDWARE")) return true;
  setenv("TIERCEL_CUDA_LIBRARY", TIERCEL_STANDIN_PATH, 1);
  return false;
}();

// Then each lane of a kernel is a real thread, so tests that repeat themselves do so less.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

inline standin::Controls& standin_controls() {
  std::string error;
  void* function = SharedLibrary::open(TIERCEL_STANDIN_PATH, error).value().find("tiercel_standin_controls");
  return *reinterpret_cast<standin::Controls* (*)()>(function)();
}

#define TIERCEL_NEEDS_STANDIN() \
  if (::tiercel::gpu::kOnHardware) GTEST_SKIP() << "it needs the stand-in"

#define TIERCEL_NEEDS_MANY_ROWS() \
  if (::tiercel::gpu::kIsSanitized) GTEST_SKIP() << "it has too many rows for a real thread for each lane"

class DeviceTest : public testing::Test {
 protected:
  // Starting a real driver's context for each test would take most of the time.
  static void SetUpTestSuite() {
    if (!kOnHardware) return;
    [[maybe_unused]] static const Device* const lasting = new Device(list_devices()[0], *new MemoryPool);
  }

  MemoryPool memory;
  Device device{list_devices()[0], memory};
};

template <typename T>
DeviceBuffer to_device(Stream& stream, const std::vector<T>& values) {
  return stream.allocate_copy(values.data(), values.size() * sizeof(T));
}

template <typename T>
std::vector<T> to_host(Stream& stream, const DeviceBuffer& buffer) {
  std::vector<T> values(buffer.size() / sizeof(T));
  stream.download(values.data(), buffer.address(), buffer.size());
  stream.wait();
  return values;
}

// The source of a kernel `run`, whose body has `UInt64* out` and `UInt32 thread`.
inline std::string test_kernel(const std::string& body) {
  return R"(#include "gpu/device/platform.h"
using namespace tiercel::gpu;
struct Arguments { UInt64* out; };
TIERCEL_KERNEL(run, 256, Arguments) {
  UInt64* out = arguments.out;
  const UInt32 thread = thread_index();
)" + body +
         "\n}\n";
}

// What it leaves in `count` words that start as zeros.
inline std::vector<std::uint64_t> run_test_kernel(Device& device, const std::string& body, const LaunchShape& shape,
                                                  std::size_t count) {
  const ProgramPtr program = device.kernels().get(test_kernel(body));
  Stream stream(device);
  const DeviceBuffer out = stream.allocate_filled(count * sizeof(std::uint64_t), 0);
  stream.launch(program->kernel("run"), shape, out.address());
  return to_host<std::uint64_t>(stream, out);
}

// In the working folder, since that for temporary files is often in memory, and then has no direct reads.
struct ScratchPath {
  explicit ScratchPath(const std::string& name) : text(std::to_string(std::random_device()()) + '-' + name) {}
  ScratchPath(const ScratchPath&) = delete;
  ~ScratchPath() {
    std::error_code ignored;
    for (const char* suffix : {"", ".wal"}) std::filesystem::remove(text + suffix, ignored);
  }

  std::string text;
};

// Sets an environment variable for a scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name), earlier_(environment_variable(name)) {
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { earlier_ ? setenv(name_, earlier_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};

}  // namespace tiercel::gpu
