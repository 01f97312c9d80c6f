// How bytes from files reached the device, for EXPLAIN ANALYZE.
#pragma once

#include <cstdint>
#include <string>

namespace tiercel::gpu {

struct FileTraffic {
  // As the files have them.
  std::uint64_t direct_bytes = 0;
  std::uint64_t staged_bytes = 0;
  std::string staging_reason;
  // Decoded by the CPU, and then uploaded.
  std::uint64_t decoded_bytes = 0;

  void add(const FileTraffic& other) {
    direct_bytes += other.direct_bytes;
    staged_bytes += other.staged_bytes;
    decoded_bytes += other.decoded_bytes;
    if (staging_reason.empty()) staging_reason = other.staging_reason;
  }
};

}  // namespace tiercel::gpu
