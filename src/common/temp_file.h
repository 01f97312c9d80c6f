// Where one statement keeps what does not fit in memory: a single unnamed file, opened at the first write.
//
// Bytes are written once, in extents, and carry a checksum that stays in memory, so a disk that returns anything else
// gives an error. An extent is reused once nothing refers to it. Any thread may write and read.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <string_view>
#include <vector>

#include "common/file_system.h"
#include "common/memory_pool.h"

namespace tiercel {

struct TempOptions {
  std::string directory;
  std::optional<std::uint64_t> max_bytes;  // For all the files of a database. Otherwise 90% of what the disk has free.
};

// $TMPDIR, or else /var/tmp, since /tmp is often kept in memory.
std::string default_temp_directory();

// Whoever writes, for messages and profiles.
struct TempUser {
  std::string_view name;
  std::atomic<std::uint64_t> written_bytes = 0;
};

class TempFile {
 public:
  // `shared_bytes` counts the size of all files that share the options' limit.
  TempFile(TempOptions options, std::atomic<std::uint64_t>& shared_bytes)
      : options_(std::move(options)), shared_bytes_(shared_bytes) {}
  ~TempFile() { shared_bytes_ -= size_bytes_; }

  // For tests, before the first write.
  void use(std::unique_ptr<SharedFile> file) { file_ = std::move(file); }

 private:
  friend class StoredBytes;
  friend class TempWriter;
  struct Extent;

  void open();
  // Of room for 2^size_bits bytes.
  std::uint64_t take_offset(unsigned size_bits);
  void give_back(std::uint64_t offset, unsigned size_bits) noexcept;

  TempOptions options_;
  std::atomic<std::uint64_t>& shared_bytes_;
  std::mutex mutex_;  // Guards options_ and all below. Once it is set, file_ does not change.
  std::unique_ptr<SharedFile> file_;
  std::uint64_t size_bytes_ = 0;
  std::array<std::vector<std::uint64_t>, 64> free_offsets_;  // By size_bits.
};

// Some bytes in a TempFile, which outlives them. They can be read once their writer has been flushed.
class StoredBytes {
 public:
  std::size_t size() const { return size_; }
  void read(std::byte* destination) const;

 private:
  friend class TempWriter;

  std::shared_ptr<const TempFile::Extent> extent_;
  std::size_t size_ = 0;
  std::uint32_t offset_ = 0;  // In the extent.
  std::uint32_t checksum_ = 0;
};

// One thread's way into the file. It gathers small pieces into large writes.
class TempWriter {
 public:
  TempWriter(TempFile& file, TempUser& user, MemoryPool& memory) : file_(file), user_(user), memory_(memory) {}

  // Room for the next piece, which commit() ends.
  std::byte* reserve(std::size_t bytes);
  StoredBytes commit(std::size_t bytes);
  // Writes what is waiting, and frees the writer's memory.
  void flush();

 private:
  void write_extent();

  TempFile& file_;
  TempUser& user_;
  MemoryPool& memory_;
  Buffer waiting_;
  std::size_t waiting_bytes_ = 0;
  std::shared_ptr<TempFile::Extent> extent_;  // Of the waiting bytes. It has no place in the file yet.
};

}  // namespace tiercel
