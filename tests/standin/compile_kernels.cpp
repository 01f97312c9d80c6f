// compile_kernels [--no-spills] [--architecture=N]... FOLDER
// Compiles each source in the folder with the real NVRTC, for sm_90 unless told otherwise. It needs no GPU.
#include <fmt/core.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "common/cache_folder.h"
#include "common/scheduler.h"
#include "common/system.h"
#include "gpu/runtime/compiler.h"
#include "gpu/runtime/device_error.h"
#include "gpu/runtime/libraries.h"

namespace tiercel::gpu {
namespace {

constexpr int kSkipped = 77;
constexpr int kNewestMajorVersion = 13;

struct Options {
  bool allow_spills = true;
  std::vector<int> architectures;
  std::vector<std::filesystem::path> sources;
};

Options parse_options(std::span<char*> arguments) {
  Options options;
  for (const std::string_view argument : arguments) {
    if (argument == "--no-spills") {
      options.allow_spills = false;
    } else if (argument.starts_with("--architecture=")) {
      options.architectures.push_back(std::atoi(argument.data() + argument.find('=') + 1));
    } else {
      for (const auto& entry : std::filesystem::directory_iterator(argument)) options.sources.push_back(entry);
    }
  }
  if (options.architectures.empty()) options.architectures = {90};
  return options;
}

bool passes(const cuda::Nvrtc& nvrtc, const std::filesystem::path& path, int architecture, bool allow_spills) {
  static const CacheFolder cache(kernel_cache_path());
  std::ostringstream source;
  source << std::ifstream(path).rdbuf();
  try {
    const std::uint64_t spilled_bytes = read_or_compile(nvrtc, source.str(), architecture, cache).spilled_bytes;
    if (spilled_bytes != 0) fmt::print("{} spills {} bytes on sm_{}\n", path.string(), spilled_bytes, architecture);
    return spilled_bytes == 0 || allow_spills;
  } catch (const DeviceError& error) {
    fmt::print("{} on sm_{}: {}\n", path.string(), architecture, error.message());
    return false;
  }
}

int run(const Options& options) {
  cuda::Nvrtc nvrtc;
  try {
    nvrtc = find_installed_nvrtc(kNewestMajorVersion);
  } catch (const DeviceError& error) {
    fmt::print("skipped: {}\n", error.message());
    return kSkipped;
  }
  std::atomic<std::size_t> failures = 0;
  Scheduler(available_cpu_count()).parallel_for(options.sources.size(), [&](std::size_t index, std::size_t) {
    for (const int architecture : options.architectures) {
      failures += !passes(nvrtc, options.sources[index], architecture, options.allow_spills);
    }
  });
  fmt::print("{} sources, {} failures\n", options.sources.size(), failures.load());
  return options.sources.empty() || failures != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace tiercel::gpu

int main(int argument_count, char** arguments) {
  return tiercel::gpu::run(tiercel::gpu::parse_options({arguments + 1, arguments + argument_count}));
}
