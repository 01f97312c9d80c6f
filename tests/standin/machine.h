// What the parts of the stand-in share. It imitates one GPU, and is stricter than any: a breach of CUDA's rules ends
// the process with a message, since an error code would only send the work to the CPU and let the test pass.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>

#include "gpu/runtime/cuda_api.h"
#include "tests/standin/controls.h"

#define STANDIN_EXPORT extern "C" __attribute__((visibility("default")))
#define STANDIN_DECLARE(name, parameters) STANDIN_EXPORT Result name parameters;
#define STANDIN_DECLARE_FILE(name, parameters, result) STANDIN_EXPORT result name parameters;

namespace tiercel::standin {

using namespace gpu::cuda;

TIERCEL_DRIVER_FUNCTIONS(STANDIN_DECLARE)
TIERCEL_NVRTC_FUNCTIONS(STANDIN_DECLARE)
TIERCEL_CUFILE_FUNCTIONS(STANDIN_DECLARE_FILE)

inline constexpr bool kSanitized = sizeof(STANDIN_SANITIZE) > 1;
inline constexpr unsigned char kPoison = 0xa7;
inline constexpr std::size_t kMaxSharedBytes = 227 * 1024;
inline constexpr std::size_t kDefaultSharedBytes = 48 * 1024;

Controls& controls();
// From the environment variable TIERCEL_STANDIN_`name`.
std::string text_setting(const char* name);
std::uint64_t number_setting(const char* name, std::uint64_t otherwise);
// The next of the sequence that TIERCEL_STANDIN_SEED starts.
std::uint64_t random_number();

// Whether this call is the one that the counter was set to.
bool counts_down_to(std::atomic<std::uint64_t>& calls_left);
void stall();

// Between the driver and cuFile.
void require_context();
void with_device_memory(Address start, std::size_t bytes, const std::function<void(void*)>& use);
bool is_registered_with_cufile(Address start, std::size_t bytes);
bool cufile_is_idle();

[[noreturn]] void report_violation(const std::string& what);
// For the report. Null while none runs.
void set_running_kernel(const char* name);
// Has a segmentation fault say which kernel was running.
void explain_segmentation_faults();

// A new path in a folder that is removed when the process exits.
std::string scratch_path(const std::string& name);
std::string read_file(const std::string& path);
void write_file(const std::string& path, const std::string& bytes);

template <typename... Arguments>
void require(bool condition, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (!condition) report_violation(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace tiercel::standin
