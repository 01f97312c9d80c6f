#include "common/file_system.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "common/descriptor.h"
#include "common/error.h"
#include "common/file_errors.h"

namespace tiercel {
namespace {

struct flock describe_lock(FileRange range, int type) {
  struct flock lock{};
  lock.l_type = static_cast<short>(type);
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(range.offset);
  lock.l_len = static_cast<off_t>(range.size_bytes);
  return lock;
}

class LocalSharedFile final : public SharedFile {
 public:
  explicit LocalSharedFile(std::string path) : path_(std::move(path)) {}
  // A child that is about to exec() may still have a copy of the descriptor, so closing would not be enough.
  ~LocalSharedFile() override { unlock({}); }

  // Returns false if the error is `tolerated`.
  bool open(int flags, mode_t permissions, int tolerated) {
    require_no_zero_byte(path_);
    if (const int error = descriptor_.open(path_, flags, permissions)) {
      if (error == tolerated) return false;
      throw_system_error("open", path_, error);
    }
    if (!S_ISREG(status().st_mode)) throw Error(ErrorCode::kIo, "cannot open \"{}\": it is not a regular file", path_);
    return true;
  }

  struct stat status() const {
    struct stat result{};
    if (::fstat(descriptor(), &result) != 0) throw_system_error("examine", path_, errno);
    return result;
  }

  const std::string& path() const override { return path_; }

  bool is_at_path() const override {
    const struct stat own = status();
    struct stat named{};
    return ::stat(path_.c_str(), &named) == 0 && named.st_dev == own.st_dev && named.st_ino == own.st_ino;
  }

  std::uint64_t size_bytes() const override { return static_cast<std::uint64_t>(status().st_size); }

  std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    return read_at(descriptor(), offset, bytes, path_);
  }

  void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
    write_at(descriptor(), offset, bytes, path_);
  }

  void cut(std::uint64_t new_size_bytes) override {
    if (size_bytes() <= new_size_bytes) return;
    if (retry_if_interrupted([&] { return ::ftruncate(descriptor(), static_cast<off_t>(new_size_bytes)); }) != 0) {
      throw_system_error("shorten", path_, errno);
    }
  }

  void sync() override {
    if (retry_if_interrupted([&] { return ::fdatasync(descriptor()); }) != 0) throw_system_error("sync", path_, errno);
  }

  void start_write_back() noexcept override { ::sync_file_range(descriptor_.number(), 0, 0, SYNC_FILE_RANGE_WRITE); }

  bool try_lock(FileRange range, LockMode mode) override {
    struct flock lock = describe_lock(range, mode == LockMode::kShared ? F_RDLCK : F_WRLCK);
    if (retry_if_interrupted([&] { return ::fcntl(descriptor(), F_OFD_SETLK, &lock); }) == 0) return true;
    if (errno != EAGAIN && errno != EACCES) throw_system_error("lock", path_, errno);
    return false;
  }

  void unlock(FileRange range) noexcept override {
    struct flock lock = describe_lock(range, F_UNLCK);
    retry_if_interrupted([&] { return ::fcntl(descriptor_.number(), F_OFD_SETLK, &lock); });
  }

  std::optional<FileRange> find_lock(FileRange range) const override {
    struct flock lock = describe_lock(range, F_WRLCK);
    if (retry_if_interrupted([&] { return ::fcntl(descriptor(), F_OFD_GETLK, &lock); }) != 0) {
      throw_system_error("find the locks of", path_, errno);
    }
    if (lock.l_type == F_UNLCK) return std::nullopt;
    const FileRange found{static_cast<std::uint64_t>(lock.l_start), static_cast<std::uint64_t>(lock.l_len)};
    const std::uint64_t offset = std::max(found.offset, range.offset);
    return FileRange{offset, (found.size_bytes == 0 ? range.end() : std::min(found.end(), range.end())) - offset};
  }

  int descriptor() const {
    if (descriptor_.number() >= 0) return descriptor_.number();
    throw Error(ErrorCode::kIo, "cannot use \"{}\": it was opened before a fork(), by another process", path_)
        .hint("open the database again in this process");
  }

 private:
  std::string path_;
  Descriptor descriptor_;
};

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<SharedFile> open(const std::string& path, bool writable) override {
    auto file = std::make_unique<LocalSharedFile>(path);
    if (!file->open(writable ? O_RDWR : O_RDONLY, 0, ENOENT)) return nullptr;
    return file;
  }

  std::unique_ptr<SharedFile> create(const std::string& path, const SharedFile* model) override {
    auto file = std::make_unique<LocalSharedFile>(path);
    if (model == nullptr) {
      file->open(O_RDWR | O_CREAT, kDefaultPermissions, 0);
      return file;
    }
    const struct stat status = static_cast<const LocalSharedFile*>(model)->status();
    if (file->open(O_RDWR | O_CREAT | O_EXCL, status.st_mode & kPermissionBits, EEXIST)) {
      take_permissions(file->descriptor(), status);
    } else {
      file->open(O_RDWR | O_NOFOLLOW, 0, 0);
    }
    return file;
  }

  void remove(const std::string& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw_system_error("remove", path, errno);
  }

  void sync_folder_of(const std::string& real_path) override {
    const std::string path = real_path.substr(0, real_path.rfind('/') + 1);
    Descriptor folder;
    if (const int error = folder.open(path, O_RDONLY | O_DIRECTORY)) throw_system_error("open", path, error);
    // EINVAL says that this file system has no such step.
    if (retry_if_interrupted([&] { return ::fsync(folder.number()); }) != 0 && errno != EINVAL) {
      throw_system_error("sync", path, errno);
    }
  }

  std::string real_path(const std::string& path) override {
    const std::unique_ptr<char, void (*)(void*)> resolved(::realpath(path.c_str(), nullptr), std::free);
    if (resolved == nullptr) throw_system_error("resolve", path, errno);
    return resolved.get();
  }

  std::uint64_t random_number() override {
    std::uint64_t number = 0;
    if (retry_if_interrupted([&] { return ::getrandom(&number, sizeof(number), 0); }) != sizeof(number)) {
      throw Error(ErrorCode::kIo, "the system gave no random number");
    }
    return number;
  }
};

}  // namespace

FileSystem& local_file_system() {
  // Never destroyed, since a host may close a database from the destructor of a static object.
  static FileSystem& file_system = *new LocalFileSystem;
  return file_system;
}

std::unique_ptr<SharedFile> create_unnamed_file(const std::string& folder) {
  require_no_zero_byte(folder);
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_system_error("create", folder, errno);
  auto file = std::make_unique<LocalSharedFile>(folder);
  if (file->open(O_RDWR | O_TMPFILE | O_EXCL, S_IRUSR | S_IWUSR, EOPNOTSUPP)) return file;

  // On a file system without O_TMPFILE, such as NFS, the file has a name for a moment.
  file = std::make_unique<LocalSharedFile>(fmt::format("{}/tiercel-{:x}", folder, local_file_system().random_number()));
  file->open(O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR, 0);
  local_file_system().remove(file->path());
  return file;
}

}  // namespace tiercel
