#include "common/descriptor.h"

#include <poll.h>
#include <sys/resource.h>

#include "common/file_errors.h"
#include "common/interruption.h"

namespace tiercel {
namespace {

// Passing the limit would raise SIGXFSZ, which ends a host that does not expect it.
bool exceeds_size_limit(std::uint64_t size_bytes) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size_bytes > limit.rlim_cur;
}

}  // namespace

std::size_t read_at(int descriptor, std::uint64_t offset, std::span<std::byte> bytes, const std::string& path) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = retry_if_interrupted([&] {
      return ::pread(descriptor, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    });
    if (count < 0) throw_system_error("read", path, errno);
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

void write_at(int descriptor, std::uint64_t offset, std::span<const std::byte> bytes, const std::string& path) {
  if (exceeds_size_limit(offset + bytes.size())) throw_system_error("write", path, EFBIG);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = retry_if_interrupted([&] {
      return ::pwrite(descriptor, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    });
    if (count <= 0) throw_system_error("write", path, count < 0 ? errno : ENOSPC);
    done += static_cast<std::size_t>(count);
  }
}

void take_permissions(int descriptor, const struct stat& model) {
  [[maybe_unused]] const int owned = ::fchown(descriptor, ::geteuid() == 0 ? model.st_uid : -1, model.st_gid);
  ::fchmod(descriptor, model.st_mode & kPermissionBits);
}

void try_to_sync_folder(const std::string& path) {
  Descriptor folder;
  if (folder.open(path, O_RDONLY | O_DIRECTORY) == 0) ::fsync(folder.number());
}

void wait_until_ready(int descriptor, short event, const std::atomic<bool>& interrupted) {
  constexpr int kPatienceMillis = 50;
  for (pollfd wanted{descriptor, event, 0};;) {
    throw_if_interrupted(interrupted);
    if (retry_if_interrupted([&] { return ::poll(&wanted, 1, kPatienceMillis); }) != 0) return;
  }
}

}  // namespace tiercel
