// cuFile's entry points. The real library forgives a misaligned read, or a descriptor without O_DIRECT, by going
// through the host, which defeats their purpose; here they end the process.
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "tests/standin/machine.h"

namespace tiercel::standin {
namespace {

constexpr std::size_t kPageBytes = 4096;
constexpr Result kFileDriverMissing = 5001;

struct Files {
  std::mutex mutex;  // Guards the rest.
  bool is_open = false;
  std::map<Handle, std::unique_ptr<int>> descriptors;
  std::map<const void*, std::size_t> buffers;
};

Files& files() {
  static Files& instance = *new Files;
  return instance;
}

template <typename Body>
auto with_files(const Body& body) {
  require_context();
  const std::scoped_lock lock(files().mutex);
  require(files().is_open, "cuFile is not open");
  return body(files());
}

bool is_planned_failure() { return controls().refuses_files || counts_down_to(controls().file_calls_to_failure); }

}  // namespace

bool is_registered_with_cufile(Address start, std::size_t bytes) {
  const std::scoped_lock lock(files().mutex);
  const auto found = files().buffers.lower_bound(reinterpret_cast<const void*>(start));
  return found != files().buffers.end() && reinterpret_cast<Address>(found->first) < start + bytes;
}

bool cufile_is_idle() {
  const std::scoped_lock lock(files().mutex);
  return files().descriptors.empty() && files().buffers.empty();
}

FileStatus cuFileDriverOpen() {
  require_context();
  const std::scoped_lock lock(files().mutex);
  require(!files().is_open, "cuFile was opened twice");
  files().is_open = number_setting("CUFILE", 1) != 0;
  return {files().is_open ? kSuccess : kFileDriverMissing};
}

FileStatus cuFileHandleRegister(Handle* handle, FileDescription* description) {
  require(description->kind == kFileDescriptor && description->operations == nullptr, "a description is not valid");
  const int flags = fcntl(description->descriptor, F_GETFL);
  require(flags >= 0 && (flags & (O_DIRECT | O_NONBLOCK | O_APPEND)) == O_DIRECT, "a descriptor has the wrong flags");
  return with_files([&](Files& all) -> FileStatus {
    if (is_planned_failure()) return {kFileNotSupported};
    auto descriptor = std::make_unique<int>(description->descriptor);
    *handle = descriptor.get();
    all.descriptors.emplace(*handle, std::move(descriptor));
    return {};
  });
}

void cuFileHandleDeregister(Handle handle) {
  with_files([&](Files& all) {
    require(all.descriptors.contains(handle), "a file is not registered");
    require(fcntl(*all.descriptors[handle], F_GETFL) >= 0, "a registered file was closed");
    all.descriptors.erase(handle);
  });
}

FileStatus cuFileBufRegister(const void* start, std::size_t bytes, int flags) {
  const auto address = reinterpret_cast<Address>(start);
  require(flags == 0 && address % kPageBytes == 0 && bytes % kPageBytes == 0, "a buffer for cuFile is misaligned");
  require(!is_registered_with_cufile(address, bytes), "a buffer was registered twice");
  with_device_memory(address, bytes, [](void*) {});
  return with_files([&](Files& all) -> FileStatus {
    if (is_planned_failure()) return {kFileNotSupported};
    all.buffers[start] = bytes;
    return {};
  });
}

FileStatus cuFileBufDeregister(const void* start) {
  with_files([&](Files& all) { require(all.buffers.erase(start) == 1, "a buffer is not registered"); });
  return {};
}

// It writes at once, and waits for no stream.
long cuFileRead(Handle handle, void* start, std::size_t bytes, long file_offset, long buffer_offset) {
  const Address target = reinterpret_cast<Address>(start) + static_cast<Address>(buffer_offset);
  require(bytes != 0 && file_offset >= 0 && buffer_offset >= 0 &&
              (target | bytes | static_cast<Address>(file_offset)) % kPageBytes == 0,
          "a read of cuFile's is misaligned");
  const int descriptor = with_files([&](Files& all) {
    require(all.descriptors.contains(handle), "a file is not registered");
    require(!all.buffers.contains(start) || static_cast<std::size_t>(buffer_offset) + bytes <= all.buffers[start],
            "a read passes the end of a registered buffer");
    return *all.descriptors[handle];
  });
  stall();
  const std::unique_ptr<void, void (*)(void*)> pages(std::aligned_alloc(kPageBytes, bytes), std::free);
  std::memset(pages.get(), kPoison, bytes);
  const long count = is_planned_failure() ? -1 : pread(descriptor, pages.get(), bytes, file_offset);
  with_device_memory(target, bytes, [&](void* memory) { std::memcpy(memory, pages.get(), bytes); });
  return count;
}

}  // namespace tiercel::standin
