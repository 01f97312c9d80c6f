#include "gpu/runtime/libraries.h"

#include <variant>
#include <vector>

#include "common/file.h"
#include "common/shared_library.h"
#include "gpu/runtime/context.h"
#include "gpu/runtime/device_error.h"

namespace tiercel::gpu {
namespace {

constexpr int kMinMajorVersion = 12;

[[noreturn]] void throw_unavailable(const std::string& reason) {
  throw DeviceError(DeviceFailure::kUnavailable, reason);
}

SharedLibrary open_library(const std::string& name, std::string_view what) {
  std::string error;
  if (const auto library = SharedLibrary::open(name, error)) return *library;
  throw_unavailable(fmt::format("{} could not be loaded: {}", what, error));
}

std::optional<SharedLibrary> open_override() {
  const std::string path = environment_variable("TIERCEL_CUDA_LIBRARY").value_or("");
  return path.empty() ? std::nullopt : std::optional(open_library(path, "TIERCEL_CUDA_LIBRARY"));
}

template <typename Function>
void bind_function(const SharedLibrary& library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(library.find(name));
  if (function == nullptr) throw_unavailable(fmt::format("a CUDA library has no function {}", name));
}

#define TIERCEL_BIND(name, ...) bind_function(library, #name, table.name);

cuda::Driver bind_driver(const SharedLibrary& library) {
  cuda::Driver table;
  TIERCEL_DRIVER_FUNCTIONS(TIERCEL_BIND)
  cuda::Result result = table.cuInit(0);
  if (result == cuda::kSuccess) result = table.cuDriverGetVersion(&table.version);
  if (result == cuda::kErrorNoDevice) throw_unavailable("the CUDA driver sees no device");
  if (result != cuda::kSuccess) throw_unavailable("the CUDA driver did not start: " + error_name(table, result));
  if (table.version / 1000 < kMinMajorVersion) {
    throw_unavailable(
        fmt::format("the driver is for CUDA {}, and {} is needed", table.version / 1000, kMinMajorVersion));
  }
  return table;
}

cuda::Nvrtc bind_nvrtc(const SharedLibrary& library) {
  cuda::Nvrtc table;
  TIERCEL_NVRTC_FUNCTIONS(TIERCEL_BIND)
  table.nvrtcVersion(&table.major_version, &table.minor_version);
  return table;
}

cuda::CuFile bind_cufile(const SharedLibrary& library, Context& context) {
  cuda::CuFile table;
  TIERCEL_CUFILE_FUNCTIONS(TIERCEL_BIND)
  const cuda::Result result =
      context.run_unchecked([&](const cuda::Driver&) { return table.cuFileDriverOpen().error; });
  if (result != cuda::kSuccess && result != cuda::kFileDriverAlreadyOpen) {
    throw_unavailable(fmt::format("cuFile did not start: error {}", result));
  }
  return table;
}

#undef TIERCEL_BIND

std::vector<std::string> matching_files(const std::string& pattern) {
  try {
    return glob_files(pattern);
  } catch (const Error&) {
    return {};
  }
}

// Patterns for the folders of toolkits, Conda environments and Python wheels.
std::vector<std::string> toolkit_folders() {
  std::vector<std::string> folders;
  std::vector<std::string> python_prefixes;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    const std::string root = environment_variable(variable).value_or("");
    if (!root.starts_with('/')) continue;
    folders.push_back(root + "/lib*");
    python_prefixes.push_back(root);
  }
  folders.insert(folders.end(), {"/usr/local/cuda*/lib*", "/opt/cuda/lib*"});
  if (const auto home = environment_variable("HOME")) python_prefixes.push_back(*home + "/.local");
  python_prefixes.insert(python_prefixes.end(), {"/usr/local", "/usr"});
  for (const std::string& prefix : python_prefixes) folders.push_back(prefix + "/lib/python3*/*-packages/nvidia/*/lib");
  return folders;
}

std::optional<cuda::Nvrtc> try_nvrtc_in(const std::string& folder, const std::string& name) {
  std::string error;
  const auto library = SharedLibrary::open(folder + name, error);
  if (!library) return std::nullopt;
  const cuda::Nvrtc nvrtc = bind_nvrtc(*library);
  // NVRTC asks the system for this by name, which finds it outside the search path only if it is loaded.
  SharedLibrary::open(fmt::format("{}libnvrtc-builtins.so.{}.{}", folder, nvrtc.major_version, nvrtc.minor_version),
                      error);
  return nvrtc;
}

SharedLibrary find_installed_cufile() {
  const std::string name = "libcufile.so.0";
  std::string error;
  if (const auto library = SharedLibrary::open(name, error)) return *library;
  for (const std::string& pattern : toolkit_folders()) {
    for (const std::string& path : matching_files(pattern + '/' + name)) {
      if (const auto library = SharedLibrary::open(path, error)) return *library;
    }
  }
  throw_unavailable(name + " was not found");
}

// The first outcome stands, so that a machine without a GPU looks only once.
template <typename Table>
const Table& load_once(FunctionRef<Table()> load) {
  using Outcome = std::variant<Table, DeviceError>;
  static const Outcome& outcome = *new Outcome([&]() -> Outcome {
    try {
      return load();
    } catch (const DeviceError& error) {
      return error;
    }
  }());
  if (const auto* error = std::get_if<DeviceError>(&outcome)) throw *error;
  return std::get<Table>(outcome);
}

}  // namespace

const cuda::Driver& load_driver() {
  return load_once<cuda::Driver>([] {
    const auto library = open_override();
    return bind_driver(library ? *library : open_library("libcuda.so.1", "the CUDA driver"));
  });
}

const cuda::Nvrtc& load_nvrtc() {
  return load_once<cuda::Nvrtc>([] {
    const auto library = open_override();
    return library ? bind_nvrtc(*library) : find_installed_nvrtc(load_driver().version / 1000);
  });
}

const cuda::CuFile& load_cufile(Context& context) {
  return load_once<cuda::CuFile>([&] {
    const auto library = open_override();
    return bind_cufile(library ? *library : find_installed_cufile(), context);
  });
}

cuda::Nvrtc find_installed_nvrtc(int max_major_version) {
  for (int major = max_major_version; major >= kMinMajorVersion; --major) {
    const std::string name = fmt::format("libnvrtc.so.{}", major);
    if (const auto nvrtc = try_nvrtc_in("", name)) return *nvrtc;
    for (const std::string& pattern : toolkit_folders()) {
      for (const std::string& path : matching_files(pattern + '/' + name)) {
        if (const auto nvrtc = try_nvrtc_in(path.substr(0, path.size() - name.size()), name)) return *nvrtc;
      }
    }
  }
  throw_unavailable(
      fmt::format("libnvrtc.so.{} was not found: install the CUDA toolkit or NVRTC's Python wheel, or "
                  "add its folder to LD_LIBRARY_PATH",
                  max_major_version));
}

std::string error_name(const cuda::Driver& driver, cuda::Result result) {
  const char* name = nullptr;
  return driver.cuGetErrorName(result, &name) == cuda::kSuccess ? name : fmt::format("error {}", result);
}

}  // namespace tiercel::gpu
