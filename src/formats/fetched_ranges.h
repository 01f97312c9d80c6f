// Parts of a remote file, fetched in one round trip. Threads may share it.
#pragma once

#include <string_view>
#include <vector>

#include "common/file.h"
#include "common/file_system.h"
#include "common/memory_pool.h"

namespace tiercel {

class FetchedRanges {
 public:
  FetchedRanges() = default;
  // Ranges may overlap, and what lies outside the file is left out.
  FetchedRanges(const File& file, std::vector<FileRange> ranges, MemoryPool& memory);

  // The bytes from `offset` to the end of its range, with SIMD padding. None if no range has it.
  std::string_view from(std::uint64_t offset) const;

 private:
  std::vector<std::uint64_t> offsets_;
  std::vector<Buffer> buffers_;
};

}  // namespace tiercel
