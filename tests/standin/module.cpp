#include "tests/standin/module.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstring>

#include "tests/standin/block.h"
#include "tests/standin/memory.h"

namespace tiercel::standin {
namespace {

struct ImageHeader {
  std::uint64_t source_bytes;
  std::uint64_t library_bytes;
};

}  // namespace

std::string make_image(const std::string& source, const std::string& library) {
  const ImageHeader header = {source.size(), library.size()};
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) + source + library;
}

Module::Module(const void* image) {
  ImageHeader header;
  std::memcpy(&header, image, sizeof(header));
  const std::string source(static_cast<const char*>(image) + sizeof(header), header.source_bytes);
  if (const std::string folder = text_setting("SOURCES"); !folder.empty()) {
    write_file(fmt::format("{}/{:016x}.cu", folder, std::hash<std::string>()(source)), source);
  }
  const std::string path = scratch_path("module.so");
  write_file(path, std::string(static_cast<const char*>(image) + sizeof(header) + source.size(), header.library_bytes));
  library_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library_ == nullptr) report_violation(dlerror());
  if (!kSanitized) unlink(path.c_str());  // A sanitizer's report needs its symbols.
}

Module::~Module() { dlclose(library_); }

Function* Module::function(const std::string& name) {
  const auto* entry = static_cast<const KernelEntry*>(dlsym(library_, name.c_str()));
  if (entry == nullptr) return nullptr;
  return &functions_.try_emplace(name, Function{name, entry, kDefaultSharedBytes}).first->second;
}

// A sanitizer keeps variables of its own there.
std::size_t Function::static_shared_bytes() const {
  return kSanitized ? 0 : static_cast<std::size_t>(entry->shared_end - entry->shared_begin);
}

void Function::run(unsigned blocks, unsigned threads, std::size_t launch_shared_bytes,
                   const std::string& arguments) const {
  const GuardedBytes shared(launch_shared_bytes, 16);
  alignas(16) char aligned_arguments[4096];
  std::memcpy(aligned_arguments, arguments.data(), arguments.size());
  KernelHost host = {
      .block_threads = threads, .grid_blocks = blocks, .launch_shared = shared.data(), .fail = [](const char* what) {
        report_violation(what);
      }};
  *entry->host = &host;
  set_running_kernel(name.c_str());
  const bool descending = random_number() % 2 == 0;
  for (unsigned block = 0; block < blocks; ++block) {
    host.block_index = descending ? blocks - 1 - block : block;
    std::memset(shared.data(), kPoison, shared.size());
    std::memset(entry->shared_begin, kPoison, static_shared_bytes());
    (kHasFibers && !controls().real_threads ? run_on_fibers : run_on_threads)({host, entry->run, aligned_arguments});
  }
  shared.check_slack();
  set_running_kernel(nullptr);
}

}  // namespace tiercel::standin
