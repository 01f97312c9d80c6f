// core_compile_check INCLUDE_FOLDER HEADER...
// Compiles each header by itself with NVRTC, which has no standard library. It needs no GPU and no driver.
#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <iterator>
#include <optional>
#include <string>

namespace {

constexpr int kSkipped = 77;

// The few entry points that are needed. Each returns 0 on success.
struct Nvrtc {
  using Program = struct OpaqueProgram*;
  int (*create_program)(Program*, const char* source, const char* name, int, const char* const*, const char* const*);
  int (*compile_program)(Program, int option_count, const char* const* options);
  int (*get_log_size)(Program, std::size_t*);
  int (*get_log)(Program, char*);
  int (*destroy_program)(Program*);
};

template <typename Function>
bool find_symbol(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

std::optional<Nvrtc> load_nvrtc() {
  for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}) {
    void* library = dlopen(name, RTLD_NOW);
    Nvrtc nvrtc{};
    if (library != nullptr && find_symbol(library, "nvrtcCreateProgram", nvrtc.create_program) &&
        find_symbol(library, "nvrtcCompileProgram", nvrtc.compile_program) &&
        find_symbol(library, "nvrtcGetProgramLogSize", nvrtc.get_log_size) &&
        find_symbol(library, "nvrtcGetProgramLog", nvrtc.get_log) &&
        find_symbol(library, "nvrtcDestroyProgram", nvrtc.destroy_program)) {
      return nvrtc;
    }
  }
  return std::nullopt;
}

// Prints the outcome, with the compiler's messages.
bool compiles(const Nvrtc& nvrtc, const char* include_folder, const char* header) {
  const std::string source = fmt::format("#include \"{}\"\n", header);
  const std::string include_option = fmt::format("--include-path={}", include_folder);
  // NVRTC does not take __extension__ before an alias declaration, where GCC needs it to be quiet about __int128.
  const char* const options[] = {"--std=c++20",  "--gpu-architecture=sm_90", "-default-device",     "--device-int128",
                                 "--fmad=false", "-D__extension__=",         include_option.c_str()};
  Nvrtc::Program program = nullptr;
  if (nvrtc.create_program(&program, source.c_str(), "check.cu", 0, nullptr, nullptr) != 0) return false;
  const bool succeeded = nvrtc.compile_program(program, static_cast<int>(std::size(options)), options) == 0;
  std::size_t log_size = 0;
  nvrtc.get_log_size(program, &log_size);
  std::string log(log_size, '\0');
  nvrtc.get_log(program, log.data());
  nvrtc.destroy_program(&program);
  fmt::print("{} {}\n{}", succeeded ? "ok    " : "FAILED", header, log.c_str());
  return succeeded;
}

}  // namespace

int main(int argument_count, char** arguments) {
  if (argument_count < 3) {
    fmt::print(stderr, "usage: core_compile_check INCLUDE_FOLDER HEADER...\n");
    return EXIT_FAILURE;
  }
  const std::optional<Nvrtc> nvrtc = load_nvrtc();
  if (!nvrtc) {
    fmt::print("skipped: libnvrtc is not installed\n");
    return kSkipped;
  }
  bool all_compile = true;
  for (int i = 2; i < argument_count; ++i) all_compile = compiles(*nvrtc, arguments[1], arguments[i]) && all_compile;
  return all_compile ? EXIT_SUCCESS : EXIT_FAILURE;
}
