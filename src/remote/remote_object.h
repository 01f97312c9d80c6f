// One version of the file at a URL, read by ranges. Every response must agree with the first on the size, the ETag and
// the time of modification. From a server that has no ranges, the whole is fetched once, into a file without a name.
// Only GET is used, since a signed URL allows no other method.
#pragma once

#include "common/file.h"
#include "common/file_system.h"
#include "common/memory_pool.h"
#include "common/spool.h"
#include "remote/http_client.h"

namespace tiercel {

// What is needed to reach any URL.
struct RemoteContext {
  HttpClient client;
  std::shared_ptr<MemoryPool> memory;
  std::string temp_directory;
};

// Some of a file, in memory.
struct FetchedRange {
  FetchedRange(FileRange place, MemoryPool& memory) : range(place), buffer(memory.allocate(place.size_bytes)) {}

  ReadRequest request() const { return {range.offset, {buffer.data(), range.size_bytes}}; }
  // Returns false, and does nothing, unless it has all that is wanted.
  bool serve(const ReadRequest& wanted) const;

  FileRange range;
  Buffer buffer;
};

class RemoteObject {
 public:
  enum class End : std::uint8_t { kHead, kTail };
  struct Opening {
    HttpResponse response;                      // Nothing else is set unless it is a success.
    std::shared_ptr<const FetchedRange> bytes;  // May be null.
  };

  RemoteObject(RemoteContext context, HttpTarget target);

  // The first call, made once. Its one request also asks for `size_bytes` at one end.
  Opening open(End end, std::size_t size_bytes);

  // Any number of threads may call these at once.
  const HttpTarget& target() const { return target_; }
  MemoryPool& memory() const { return *context_.memory; }
  std::uint64_t size_bytes() const { return size_bytes_; }
  bool is_downloaded() const { return is_downloaded_; }
  void read(std::vector<ReadRequest> requests) const;

  // What to do about a file that has changed.
  std::string advice = "run the statement again";

 private:
  struct Fetch;

  void adopt_version(const HttpResponse& response, std::uint64_t size_bytes);
  void require_same_version(const HttpResponse& response, std::uint64_t size_bytes) const;
  Error changed() const;
  Error bad_range() const;
  SpoolWriter start_spool() const;
  void download() const;
  HttpExchange exchange_for(Fetch& fetch) const;
  bool fetch_ranges(std::span<const ReadRequest> requests) const;

  RemoteContext context_;
  HttpTarget target_;
  std::uint64_t size_bytes_ = 0;
  std::string tag_;
  std::string modified_;
  mutable std::mutex download_mutex_;
  mutable std::shared_ptr<const File> whole_;  // Guarded by download_mutex_ until is_downloaded_.
  mutable std::atomic<bool> is_downloaded_ = false;
};

}  // namespace tiercel
