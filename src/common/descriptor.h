// Descriptors of the operating system, for the files of this folder alone. Errors name the file by `path`.
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "common/file.h"

namespace tiercel {

inline constexpr mode_t kPermissionBits = 0777;
inline constexpr mode_t kDefaultPermissions = 0666;

template <typename Call>
auto retry_if_interrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// A descriptor that fork() closes in the child. The child would otherwise share its locks: it could release them, or
// keep them after the parent has died.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    const std::scoped_lock lock(mutex_);
    for (Descriptor** link = &first_; *link != nullptr; link = &(*link)->next_) {
      if (*link != this) continue;
      *link = next_;
      break;
    }
    if (number_ >= 0) ::close(number_);
  }

  // Returns 0, or the error's number. O_NONBLOCK keeps a named pipe from blocking before it can be refused.
  int open(const std::string& path, int flags, mode_t permissions = 0) {
    [[maybe_unused]] static const int registered =
        ::pthread_atfork([] { mutex_.lock(); }, [] { mutex_.unlock(); }, close_all_in_child);
    const std::scoped_lock lock(mutex_);
    number_ = retry_if_interrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, permissions); });
    if (number_ < 0) return errno;
    if (number_ <= STDERR_FILENO) {  // Whatever the host printed would land in the file.
      ::close(std::exchange(number_, ::fcntl(number_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
      if (number_ < 0) return EMFILE;
    }
    next_ = std::exchange(first_, this);
    return 0;
  }

  // Negative in the child of a fork().
  int number() const { return number_; }

 private:
  static void close_all_in_child() {
    for (; first_ != nullptr; first_ = first_->next_) ::close(std::exchange(first_->number_, -1));
    mutex_.unlock();
  }

  static inline std::mutex mutex_;
  static inline Descriptor* first_ = nullptr;
  Descriptor* next_ = nullptr;
  int number_ = -1;
};

inline FileVersion version_of(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

// Returns fewer bytes than were asked for only at the end of the file.
std::size_t read_at(int descriptor, std::uint64_t offset, std::span<std::byte> bytes, const std::string& path);
void write_at(int descriptor, std::uint64_t offset, std::span<const std::byte> bytes, const std::string& path);
// As far as this user may. Some file systems have no permissions at all.
void take_permissions(int descriptor, const struct stat& model);
// After a rename that has already taken effect, so a failure is not reported.
void try_to_sync_folder(const std::string& path);
// Until it is ready for POLLIN or POLLOUT, or has ended. Throws once the flag is raised.
void wait_until_ready(int descriptor, short event, const std::atomic<bool>& interrupted);

}  // namespace tiercel
