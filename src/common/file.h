// The one way to a file's bytes. They are copied and never mapped, so a bad disk or a file that shrinks is an Error
// and never a signal. Every Error names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tiercel {

// Tells whether a path still leads to the bytes that it led to before.
struct FileVersion {
  std::uint64_t size_bytes = 0;
  std::int64_t modified_nanos = 0;

  bool operator==(const FileVersion&) const = default;
};

// An open file. Any number of threads may read it at once.
class File {
 public:
  virtual ~File() = default;
  virtual const std::string& path() const = 0;
  // As it was at opening.
  virtual FileVersion version() const = 0;
  // Fills all of `bytes`, or throws kIo.
  virtual void read(std::uint64_t offset, std::span<std::byte> bytes) const = 0;

  std::uint64_t size_bytes() const { return version().size_bytes; }
};

// Throws kIo unless `path` is a regular file that can be read.
std::unique_ptr<File> open_file(const std::string& path);
// The same, and throws kIo if the file has changed.
std::unique_ptr<File> reopen_file(const std::string& path, const FileVersion& version);

// The files that a pattern names, in byte order; throws kIo if there is none. Within a name it takes *, ? and [...],
// and a component ** stands for any depth of folders. A path that exists, or has no wildcard, names itself.
std::vector<std::string> glob_files(const std::string& pattern);

}  // namespace tiercel
