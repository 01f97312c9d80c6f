// Makes files of bytes that come only once and in order: a pipe's, or those of a decompressor. They are kept in a
// temporary file that has no name and that only this user can read, so memory stays bounded and nothing is left behind.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "common/file.h"

namespace tiercel {

class SpoolSpace;

// One spooled file in the making, for one thread at a time.
class SpoolWriter {
 public:
  void append(std::span<const std::byte> bytes);
  std::shared_ptr<const File> finish(std::int64_t modified_nanos) &&;

 private:
  friend class Spool;
  class Spooled;
  struct Extent {
    std::uint64_t end;  // In the spooled file.
    std::uint64_t end_in_space;
  };

  SpoolWriter(std::shared_ptr<SpoolSpace> space, std::string path) : space_(std::move(space)), path_(std::move(path)) {}
  std::uint64_t size_bytes() const { return extents_.empty() ? 0 : extents_.back().end; }

  std::shared_ptr<SpoolSpace> space_;
  std::string path_;
  std::vector<Extent> extents_;
};

// What standard input last gave to a database, so that DESCRIBE, PREPARE or CREATE VIEW does not use it up.
struct KeptInput {
  std::mutex mutex;
  std::shared_ptr<const File> file;  // Guarded by mutex.
};

// max_temp_directory_size, and the size of all files that share it, which outlives what is spooled.
struct SpoolLimit {
  std::optional<std::uint64_t> max_bytes;
  std::atomic<std::uint64_t>* shared_bytes = nullptr;
};

// Whether it is a pipe, or standard input that is no regular file.
bool is_stream(const std::string& path);

// One for each statement, and for any number of threads. However many files it makes, it takes one descriptor for them.
class Spool {
 public:
  // Without a folder it uses the system's.
  explicit Spool(std::string folder = "", KeptInput* kept_input = nullptr, SpoolLimit limit = {})
      : folder_(std::move(folder)), kept_input_(kept_input), limit_(limit) {}

  // `path` is what the file calls itself.
  SpoolWriter start(std::string path);
  // All that a stream gives, which is read only once. Null if the path leads to none.
  std::shared_ptr<const File> read_stream(const std::string& path, const std::atomic<bool>& interrupted);

 private:
  std::string folder_;
  KeptInput* kept_input_;
  SpoolLimit limit_;
  std::mutex space_mutex_;
  std::shared_ptr<SpoolSpace> space_;  // Guarded by space_mutex_.
  std::mutex streams_mutex_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<const File>> streams_;  // By device and inode.
};

}  // namespace tiercel
