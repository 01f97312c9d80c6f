// NVRTC's entry points, over the host's compiler. Tiercel's kernel cache keeps what they make on disk, under a version
// that changes with the shim and the options.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>
#include <sstream>
#include <utility>
#include <vector>

#include "tests/standin/module.h"

namespace tiercel::standin {
namespace {

constexpr Result kCompilationFailed = 6;
constexpr char kShim[] = STANDIN_SOURCE_FOLDER "/shim.h";

using Headers = std::map<std::string, std::string>;

struct Program {
  std::string source;
  Headers headers;
  std::string log;
  std::string image;
};

Program& program_of(Handle handle) { return *static_cast<Program*>(handle); }

std::string compile_options() {
  // Not optimizing is quickest, and keeps the frames that tell one barrier from another.
  std::string options =
      "-std=c++20 -O0 -pipe -fPIC -nostdinc -fno-exceptions -fno-rtti -fno-threadsafe-statics "
      "-fvisibility=hidden -fno-stack-protector -ffp-contract=off -fwrapv -w";
  return options + (kSanitized ? " -g1 -fno-sanitize-recover=all -fsanitize=" STANDIN_SANITIZE
                               : " -fno-asynchronous-unwind-tables");
}

std::string link_options() {
  return fmt::format("-shared {} {}", STANDIN_HAS_MOLD ? "-fuse-ld=mold -Wl,--no-threads" : "",
                     kSanitized ? "" : "-nostdlib -s -lgcc");
}

// Returns whether it succeeded, and adds what it printed to `log`.
bool run_compiler(std::vector<std::string> arguments, const std::string& options, std::string& log) {
  arguments.insert(arguments.begin(), STANDIN_COMPILER);
  std::istringstream words(options);
  for (std::string word; words >> word;) arguments.push_back(word);
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  const std::string log_path = scratch_path("log");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log_path.c_str(), O_WRONLY | O_CREAT, 0600);
  // The caller may have no PATH, and the compiler needs one to find the assembler.
  std::string path =
      fmt::format("PATH={}:/usr/bin:/bin", getenv("PATH") != nullptr ? getenv("PATH") : "/usr/local/bin");
  char* const environment[] = {path.data(), nullptr};
  pid_t child = 0;
  require(posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environment) == 0, "{} did not start",
          pointers[0]);
  posix_spawn_file_actions_destroy(&actions);
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  log += read_file(log_path);
  unlink(log_path.c_str());
  return status == 0;
}

// The folder that has these headers.
std::string include_folder(const Headers& headers) {
  static auto& mutex = *new std::mutex;
  static auto& folders = *new std::map<Headers, std::string>;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = folders.try_emplace(headers, scratch_path("include"));
  if (is_new) {
    for (const auto& [name, text] : headers) write_file(entry->second + '/' + name, text);
  }
  return entry->second;
}

// The shim and the #include lines that the source starts with, as one header. The second kernel that starts so has it
// precompiled.
std::string prelude_for(const std::string& source, const std::string& includes) {
  struct Prelude {
    std::string path;
    int uses = 0;
  };
  static auto& mutex = *new std::mutex;
  static auto& preludes = *new std::map<std::string, Prelude>;
  std::size_t end = 0;
  while (source.compare(end, 9, "#include ") == 0) end = std::min(source.find('\n', end), source.size() - 1) + 1;
  const std::string text = fmt::format("#include \"{}\"\n{}", kShim, source.substr(0, end));

  const std::scoped_lock lock(mutex);
  Prelude& prelude = preludes[includes + text];
  if (++prelude.uses == 1) write_file(prelude.path = scratch_path("prelude.h"), text);
  std::string ignored;  // The kernel's own compilation meets the same errors.
  if (prelude.uses == 2 && run_compiler({"-I", includes, "-x", "c++-header", prelude.path, "-o", prelude.path + ".new"},
                                        compile_options(), ignored)) {
    std::rename((prelude.path + ".new").c_str(), (prelude.path + ".gch").c_str());
  }
  return prelude.path;
}

bool build(Program& program) {
  const std::string includes = include_folder(program.headers);
  const std::string source_path = scratch_path("kernel.cpp");
  const std::string library_path = source_path + ".so";
  write_file(source_path, program.source);
  const bool built =
      run_compiler({"-I", includes, "-include", prelude_for(program.source, includes), source_path, "-o", library_path},
                   compile_options() + ' ' + link_options(), program.log);
  if (built) program.image = make_image(program.source, read_file(library_path));
  if (!kSanitized) unlink(source_path.c_str());
  unlink(library_path.c_str());
  return built;
}

}  // namespace

// No real NVRTC has a negative version, so the two never share a cached kernel.
Result nvrtcVersion(int* major, int* minor) {
  const std::size_t hash =
      std::hash<std::string>()(STANDIN_COMPILER __VERSION__ + compile_options() + link_options() + read_file(kShim) +
                               read_file(STANDIN_SOURCE_FOLDER "/kernel_interface.h"));
  *major = -1;
  *minor = static_cast<int>(hash >> 33);
  return kSuccess;
}

Result nvrtcCreateProgram(Handle* handle, const char* source, const char*, int header_count, const char* const* texts,
                          const char* const* names) {
  auto* program = new Program{source};
  for (int i = 0; i < header_count; ++i) program->headers.emplace(names[i], texts[i]);
  *handle = program;
  return kSuccess;
}

Result nvrtcCompileProgram(Handle handle, int, const char* const*) {
  return build(program_of(handle)) ? kSuccess : kCompilationFailed;
}

Result nvrtcGetProgramLogSize(Handle handle, std::size_t* size) {
  *size = program_of(handle).log.size() + 1;
  return kSuccess;
}

Result nvrtcGetProgramLog(Handle handle, char* log) {
  std::strcpy(log, program_of(handle).log.c_str());
  return kSuccess;
}

Result nvrtcGetCUBINSize(Handle handle, std::size_t* size) {
  *size = program_of(handle).image.size();
  return kSuccess;
}

Result nvrtcGetCUBIN(Handle handle, char* image) {
  program_of(handle).image.copy(image, std::string::npos);
  return kSuccess;
}

Result nvrtcDestroyProgram(Handle* handle) {
  delete &program_of(std::exchange(*handle, nullptr));
  return kSuccess;
}

}  // namespace tiercel::standin
