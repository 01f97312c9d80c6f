#include "gpu/runtime/compiler.h"

#include <cstring>
#include <memory>
#include <vector>

#include "common/shared_library.h"
#include "gpu/runtime/background_work.h"
#include "gpu/runtime/device_error.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tiercel::gpu {
namespace {

constexpr std::size_t kDigestDigits = 32;
constexpr std::size_t kMaxMessageBytes = 4000;
constexpr std::uint64_t kMaxFolderBytes = std::uint64_t{512} << 20;
constexpr char kFileSuffix[] = ".kernel";

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::vector<std::string> compiler_options(int architecture) {
  // NVRTC does not take __extension__ before an alias declaration, where GCC needs it to be quiet about __int128.
  return {"--std=c++20",       fmt::format("--gpu-architecture=sm_{}", architecture),
          "-default-device",   "--device-int128",
          "--fmad=false",      "-D__extension__=",
          "--ptxas-options=-v"};
}

// The assembler reports "N bytes spill stores" for each function.
std::uint64_t count_spills(const std::string& log) {
  std::uint64_t total = 0;
  for (std::size_t end = 0; (end = log.find(" bytes spill stores", end + 1)) != std::string::npos;) {
    total += std::strtoull(log.c_str() + log.rfind(' ', end - 1), nullptr, 10);
  }
  return total;
}

template <typename GetSize, typename Get>
std::string fetch_output(cuda::Handle program, GetSize get_size, Get get) {
  std::size_t size = 0;
  if (get_size(program, &size) != cuda::kSuccess) return {};
  std::string output(size, '\0');
  return get(program, output.data()) == cuda::kSuccess ? output : std::string();
}

std::string compilation_key(const cuda::Nvrtc& nvrtc, const std::string& source, int architecture) {
  std::string inputs = fmt::format("{}.{}", nvrtc.major_version, nvrtc.minor_version);
  for (const std::string& option : compiler_options(architecture)) inputs += ' ' + option;
  for (const EmbeddedHeader& header : embedded_headers()) inputs += header.name + digest(header.text);
  return digest(inputs + source);
}

std::string save_code(const CompiledCode& code, const std::string& key) {
  std::string payload(reinterpret_cast<const char*>(&code.spilled_bytes), sizeof(code.spilled_bytes));
  payload += code.cubin;
  return digest(key + payload) + payload;
}

std::optional<CompiledCode> load_code(std::string_view bytes, const std::string& key) {
  CompiledCode code = {.from_disk = true};
  if (bytes.size() <= kDigestDigits + sizeof(code.spilled_bytes)) return std::nullopt;
  const std::string payload(bytes.substr(kDigestDigits));
  if (!bytes.starts_with(digest(key + payload))) return std::nullopt;
  std::memcpy(&code.spilled_bytes, payload.data(), sizeof(code.spilled_bytes));
  code.cubin = payload.substr(sizeof(code.spilled_bytes));
  return code;
}

}  // namespace

CompiledCode compile(const cuda::Nvrtc& nvrtc, const std::string& source, int architecture) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader& header : embedded_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  const std::vector<std::string> options = compiler_options(architecture);
  std::vector<const char*> option_texts;
  for (const std::string& option : options) option_texts.push_back(option.c_str());

  cuda::Handle program = nullptr;
  cuda::Result result = nvrtc.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", static_cast<int>(names.size()),
                                                 texts.data(), names.data());
  if (result != cuda::kSuccess) throw DeviceError(DeviceFailure::kCompile, fmt::format("NVRTC gave error {}", result));
  const std::unique_ptr<cuda::Handle, decltype(nvrtc.nvrtcDestroyProgram)> owner(&program, nvrtc.nvrtcDestroyProgram);
  result = nvrtc.nvrtcCompileProgram(program, static_cast<int>(options.size()), option_texts.data());
  std::string log = fetch_output(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
  std::erase(log, '\0');
  std::string cubin =
      result == cuda::kSuccess ? fetch_output(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN) : "";
  if (cubin.empty()) {
    throw DeviceError(DeviceFailure::kCompile, "a GPU kernel did not compile: " + log.substr(0, kMaxMessageBytes));
  }
  return {std::move(cubin), count_spills(log)};
}

std::string kernel_cache_path() {
  if (const auto path = environment_variable("TIERCEL_KERNEL_CACHE")) return *path;
  const std::string caches = environment_variable("XDG_CACHE_HOME").value_or("");
  if (caches.starts_with('/')) return caches + "/tiercel/kernels";
  const std::string home = environment_variable("HOME").value_or("");
  return home.starts_with('/') ? home + "/.cache/tiercel/kernels" : "";
}

CompiledCode read_or_compile(const cuda::Nvrtc& nvrtc, const std::string& source, int architecture,
                             const CacheFolder& folder) {
  const std::string key = compilation_key(nvrtc, source, architecture);
  if (auto code = load_code(folder.read(key + kFileSuffix).value_or(""), key)) return std::move(*code);
  CompiledCode code = compile(nvrtc, source, architecture);
  folder.write(key + kFileSuffix, save_code(code, key));
  static std::once_flag once;
  std::call_once(once, [&] {
    finish_background_work_at_exit();  // NVRTC sets up more when it first compiles.
    folder.shrink(kFileSuffix, kMaxFolderBytes);
  });
  return code;
}

}  // namespace tiercel::gpu
