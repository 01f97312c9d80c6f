// Files that change, and that processes share: all that a database file needs of the operating system. Tests replace
// it with a disk that fails. Every failure is an Error that names the file, and never a signal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace tiercel {

struct FileRange {
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;

  std::uint64_t end() const { return offset + size_bytes; }
  bool operator==(const FileRange&) const = default;
};

enum class LockMode : std::uint8_t { kShared, kExclusive };

// An open file, for any number of threads. The child of a fork() inherits neither it nor its locks: there, calls throw.
class SharedFile {
 public:
  virtual ~SharedFile() = default;

  virtual const std::string& path() const = 0;
  // False once it has been renamed or removed.
  virtual bool is_at_path() const = 0;
  virtual std::uint64_t size_bytes() const = 0;

  // Returns how many bytes it read, which is fewer than were asked for only at the end of the file.
  virtual std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) const = 0;
  // If it throws, any part may have been written.
  virtual void write(std::uint64_t offset, std::span<const std::byte> bytes) = 0;
  // Does nothing to a file that is no longer than that.
  virtual void cut(std::uint64_t size_bytes) = 0;
  // Makes the bytes and the size durable. If it throws, what was written since the last sync may never reach the disk,
  // even though reads return it and the next sync succeeds.
  virtual void sync() = 0;
  // Leaves less for the next sync to wait for.
  virtual void start_write_back() noexcept = 0;

  // Whether each read costs a round trip.
  virtual bool is_remote() const { return false; }
  // While the result lives, reads within these ranges cost no round trip.
  virtual std::shared_ptr<const void> fetch_ahead(std::span<const FileRange> /*ranges*/) const { return nullptr; }

  // Locks are advisory and belong to this object, so they end with it or with the process. A range is not empty, and
  // may lie past the end of the file. An exclusive lock needs a file that is open for writing.
  virtual bool try_lock(FileRange range, LockMode mode) = 0;
  virtual void unlock(FileRange range) noexcept = 0;
  // The part within `range` of any one lock that another holds.
  virtual std::optional<FileRange> find_lock(FileRange range) const = 0;
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Returns null if there is no such file.
  virtual std::unique_ptr<SharedFile> open(const std::string& path, bool writable) = 0;
  // Opens for writing, and creates the file if it is missing: with the permissions of `model`, if that is not null.
  virtual std::unique_ptr<SharedFile> create(const std::string& path, const SharedFile* model) = 0;
  // Does nothing if there is no such file.
  virtual void remove(const std::string& path) = 0;
  // Makes durable the names in the folder of `real_path`.
  virtual void sync_folder_of(const std::string& real_path) = 0;
  // Of a file that exists: absolute, and through no symbolic link.
  virtual std::string real_path(const std::string& path) = 0;
  virtual std::uint64_t random_number() = 0;
};

FileSystem& local_file_system();

// A file that has no name and that only this user can open, so it is gone once it is closed, however the process ends.
// The folder is made if it is missing. Its path() is the folder's.
std::unique_ptr<SharedFile> create_unnamed_file(const std::string& folder);

}  // namespace tiercel
