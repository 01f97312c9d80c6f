#include "common/output_file.h"

#include <poll.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "common/descriptor.h"
#include "common/file_errors.h"
#include "common/file_system.h"
#include "common/interruption.h"

namespace tiercel {
namespace {

namespace fs = std::filesystem;

// So that the sync at the end has little left to wait for.
constexpr std::uint64_t kWriteBackBytes = std::uint64_t{8} << 20;

int standard_descriptor(const std::string& path) {
  return path == "/dev/stdout" ? STDOUT_FILENO : path == "/dev/stderr" ? STDERR_FILENO : -1;
}

// Where the links end, even if nothing is there yet.
fs::path follow_links(const std::string& path) {
  constexpr int kMaxLinks = 40;
  fs::path place = path;
  for (int i = 0; i < kMaxLinks; ++i) {
    std::error_code error;
    const fs::path target = fs::read_symlink(place, error);
    if (error) return place.has_parent_path() ? place : "." / place;
    place = place.parent_path() / target;
  }
  throw_system_error("write", path, ELOOP);
}

// Every opening of a database holds a lock on it.
bool is_locked(const std::string& path) {
  Descriptor file;
  if (!is_regular_file(path) || file.open(path, O_RDONLY) != 0) return false;
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return ::fcntl(file.number(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// Is written without a name where the file system allows that, and then renamed into place.
class ReplacingFile final : public OutputFile {
 public:
  explicit ReplacingFile(std::string path) : path_(std::move(path)), place_(follow_links(path_)) {
    struct stat old{};
    const bool replaces = ::stat(place_.c_str(), &old) == 0;
    if (replaces && S_ISDIR(old.st_mode)) throw_system_error("write", path_, EISDIR);
    if (replaces && ::faccessat(AT_FDCWD, place_.c_str(), W_OK, AT_EACCESS) != 0) {
      throw_system_error("write", path_, errno);
    }
    require_no_open_database(place_);
    interim_ = place_.parent_path() / fmt::format(".tiercel-{:016x}", local_file_system().random_number());
    const mode_t permissions = replaces ? S_IRUSR | S_IWUSR : kDefaultPermissions;
    const bool can_link = ::access("/proc/self/fd", X_OK) == 0;
    if (!can_link || descriptor_.open(place_.parent_path(), O_WRONLY | O_TMPFILE, permissions) != 0) {
      if (const int error = descriptor_.open(interim_, O_WRONLY | O_CREAT | O_EXCL, permissions)) {
        throw_system_error("write", path_, error);
      }
      has_interim_name_ = true;
    }
    if (replaces) take_permissions(descriptor_.number(), old);
  }

  ~ReplacingFile() override {
    if (has_interim_name_) ::unlink(interim_.c_str());
  }

  const std::string& path() const override { return path_; }

  void append(std::span<const std::byte> bytes) override {
    write_at(descriptor_.number(), size_bytes_, bytes, path_);
    size_bytes_ += bytes.size();
    if (size_bytes_ - started_bytes_ < kWriteBackBytes) return;
    ::sync_file_range(descriptor_.number(), static_cast<off_t>(started_bytes_),
                      static_cast<off_t>(size_bytes_ - started_bytes_), SYNC_FILE_RANGE_WRITE);
    started_bytes_ = size_bytes_;
  }

  void commit() override {
    check(retry_if_interrupted([&] { return ::fdatasync(descriptor_.number()); }));
    require_no_open_database(place_);
    if (!has_interim_name_) {
      const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_.number());
      check(::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, interim_.c_str(), AT_SYMLINK_FOLLOW));
      has_interim_name_ = true;
    }
    check(::rename(interim_.c_str(), place_.c_str()));
    has_interim_name_ = false;
    try_to_sync_folder(place_.parent_path());
  }

 private:
  void check(int status) const {
    if (status != 0) throw_system_error("write", path_, errno);
  }

  std::string path_;
  fs::path place_;
  fs::path interim_;
  bool has_interim_name_ = false;
  Descriptor descriptor_;
  std::uint64_t size_bytes_ = 0;
  std::uint64_t started_bytes_ = 0;
};

// A reader that has gone is an error, and not a signal that ends the host.
ssize_t write_without_signal(int descriptor, std::span<const std::byte> bytes) {
  sigset_t signals;
  sigset_t earlier;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  ::pthread_sigmask(SIG_BLOCK, &signals, &earlier);
  const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
  const int error = errno;
  const timespec now{};
  // A write that was cut short may have raised one too.
  if (count != static_cast<ssize_t>(bytes.size())) ::sigtimedwait(&signals, nullptr, &now);
  ::pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  errno = error;
  return count;
}

class StreamFile final : public OutputFile {
 public:
  explicit StreamFile(std::string path) : path_(std::move(path)), number_(standard_descriptor(path_)) {
    if (number_ >= 0) {
      std::fflush(number_ == STDOUT_FILENO ? stdout : stderr);  // What the host has printed comes first.
      return;
    }
    while (const int error = own_.open(path_, O_WRONLY | O_NOCTTY)) {
      std::error_code ignored;
      if (error != ENXIO || !fs::is_fifo(path_, ignored)) throw_system_error("write", path_, error);
      throw_if_interrupted(interrupted_);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));  // The pipe has no reader yet.
    }
    number_ = own_.number();
  }

  const std::string& path() const override { return path_; }

  void append(std::span<const std::byte> bytes) override {
    while (!bytes.empty()) {
      wait_until_ready(number_, POLLOUT, interrupted_);
      const ssize_t count = write_without_signal(number_, bytes);
      if (count < 0 && errno != EINTR && errno != EAGAIN) throw_system_error("write", path_, errno);
      if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
  }

  void commit() override {}

 private:
  std::string path_;
  int number_;
  Descriptor own_;
  const std::atomic<bool>& interrupted_ = InterruptScope::flag();
};

}  // namespace

bool is_output_stream(const std::string& path) {
  require_no_zero_byte(path);
  struct stat status{};
  return standard_descriptor(path) >= 0 ||
         (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

std::unique_ptr<OutputFile> local_output_file(const std::string& path) {
  if (is_output_stream(path)) return std::make_unique<StreamFile>(path);
  return std::make_unique<ReplacingFile>(path);
}

void require_no_open_database(const std::string& path) {
  constexpr std::string_view kLogSuffix = ".wal";
  if (is_locked(path) || (path.ends_with(kLogSuffix) && is_locked(path.substr(0, path.size() - kLogSuffix.size())))) {
    throw Error(ErrorCode::kPermission, "cannot replace \"{}\": it belongs to an open database, or is locked", path);
  }
}

}  // namespace tiercel
