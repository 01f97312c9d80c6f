#include "tests/standin/machine.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

namespace tiercel::standin {
namespace {

std::atomic<const char*> running_kernel = nullptr;
struct sigaction earlier_action;

void write_message(std::initializer_list<const char*> parts) {
  for (const char* part : parts) {
    if (write(STDERR_FILENO, part, std::strlen(part)) < 0) return;
  }
}

void explain_fault(int) {
  if (const char* kernel = running_kernel) {
    write_message({"stand-in GPU: an access outside device memory in kernel ", kernel, "\n"});
  } else {
    write_message({"stand-in GPU: a fault on the host, which may have touched device memory\n"});
  }
  sigaction(SIGSEGV, &earlier_action, nullptr);  // The access is then made again.
}

struct ScratchFolder {
  ScratchFolder() { require(mkdtemp(path.data()) != nullptr, "{} could not be created", path); }
  void remove() const {
    std::error_code ignored;
    if (owner == getpid()) std::filesystem::remove_all(path, ignored);
  }

  std::string path = (std::filesystem::temp_directory_path() / "tiercel-standin-XXXXXX").string();
  pid_t owner = getpid();
};

std::atomic<const ScratchFolder*> scratch_folder = nullptr;

// This runs after the handlers of atexit(), which wait for compilations.
__attribute__((destructor)) void remove_scratch_folder() {
  if (const ScratchFolder* folder = scratch_folder) folder->remove();
}

}  // namespace

Controls& controls() {
  static Controls instance = {.calls_to_failure = number_setting("FAIL_CALL", 0),
                              .real_threads = number_setting("THREADS", 0) != 0};
  return instance;
}

STANDIN_EXPORT Controls* tiercel_standin_controls() { return &controls(); }

std::string text_setting(const char* name) {
  const char* value = std::getenv(fmt::format("TIERCEL_STANDIN_{}", name).c_str());
  return value != nullptr ? value : "";
}

std::uint64_t number_setting(const char* name, std::uint64_t otherwise) {
  const std::string text = text_setting(name);
  return text.empty() ? otherwise : std::strtoull(text.c_str(), nullptr, 10);
}

std::uint64_t random_number() {
  static std::atomic<std::uint64_t> counter = number_setting("SEED", 1) << 32;
  const std::uint64_t mixed = ++counter * 0x9e3779b97f4a7c15;
  return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 32;
}

bool counts_down_to(std::atomic<std::uint64_t>& calls_left) {
  std::uint64_t left = calls_left;
  while (left != 0 && !calls_left.compare_exchange_weak(left, left - 1)) {
  }
  return left == 1;
}

void stall() { std::this_thread::sleep_for(std::chrono::milliseconds(controls().stall_milliseconds)); }

void report_violation(const std::string& what) {
  const char* kernel = running_kernel;
  write_message(
      {"stand-in GPU: ", what.c_str(), kernel != nullptr ? " in kernel " : "", kernel != nullptr ? kernel : "", "\n"});
  remove_scratch_folder();
  std::abort();
}

void set_running_kernel(const char* name) { running_kernel = name; }

void explain_segmentation_faults() {
  struct sigaction action{};
  action.sa_handler = explain_fault;
  sigaction(SIGSEGV, &action, &earlier_action);
}

std::string scratch_path(const std::string& name) {
  static const ScratchFolder* const folder = scratch_folder = new ScratchFolder;
  static std::atomic<std::uint64_t> count = 0;
  return fmt::format("{}/{}-{}-{}", folder->path, getpid(), ++count, name);
}

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_file(const std::string& path, const std::string& bytes) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  std::ofstream file(path, std::ios::binary);
  require(static_cast<bool>(file << bytes << std::flush), "{} could not be written", path);
}

}  // namespace tiercel::standin
