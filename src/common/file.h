// The one way to a file's bytes. They are copied and never mapped, so a bad disk or a file that shrinks is an Error
// and never a signal. Every Error names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tiercel {

// Tells whether a path still leads to the bytes that it led to before.
struct FileVersion {
  std::uint64_t size_bytes = 0;
  std::int64_t modified_nanos = 0;

  bool operator==(const FileVersion&) const = default;
};

inline constexpr std::size_t kRemoteTailBytes = std::size_t{64} << 10;

struct ReadRequest {
  std::uint64_t offset = 0;
  std::span<std::byte> bytes;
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
  // The same for each request, in any order. A remote file merges those that are near, and fetches the rest at once.
  virtual void read_ranges(std::span<const ReadRequest> requests) const;
  // Whether each read costs a round trip, so that a reader should ask for all that it will need in one read_ranges().
  // The last kRemoteTailBytes arrive with the opening, and cost nothing more.
  virtual bool is_remote() const { return false; }

  std::uint64_t size_bytes() const { return version().size_bytes; }
};

// A file being written, by one thread at a time. Nothing is at its path before commit(): destroyed without one, it
// leaves nothing behind, and a file that was there stays as it was.
class OutputFile {
 public:
  virtual ~OutputFile() = default;
  virtual const std::string& path() const = 0;
  virtual void append(std::span<const std::byte> bytes) = 0;
  virtual void commit() = 0;
};

// How one statement reaches files, by path or by URL. Any number of threads may use it at once. This class serves local
// paths, with the functions below; the API's adds URLs, secrets, permission and interruption.
class FileAccess {
 public:
  virtual ~FileAccess() = default;
  virtual std::unique_ptr<File> open(const std::string& path);
  // Costs no request for a URL that the statement has opened before.
  virtual std::unique_ptr<File> reopen(const std::string& path, const FileVersion& version);
  virtual std::vector<std::string> glob(const std::string& pattern);
  virtual std::unique_ptr<OutputFile> create(const std::string& path);
};

// Whether it starts with a scheme, such as https:// or s3://.
bool is_url(std::string_view path);
// A URL without its user, password and query, which may hold credentials; any other path as it is. This is what
// messages and plans show, what File::path() returns, and where to look for an extension.
std::string shown_path(std::string_view path);

bool is_regular_file(const std::string& path);
// Throws kIo unless `path` is a regular file that can be read.
std::unique_ptr<File> open_file(const std::string& path);
// The same, and throws kIo if the file has changed.
std::unique_ptr<File> reopen_file(const std::string& path, const FileVersion& version);

// The files that a pattern names, in byte order; there may be none. Within a name it takes *, ? and [...],
// and a component ** stands for any depth of folders. A path that exists, or has no wildcard, names itself.
std::vector<std::string> glob_files(const std::string& pattern);

}  // namespace tiercel
