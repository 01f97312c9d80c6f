// How a scan gets at a file's bytes: from what was fetched ahead if that has them, and else by reading.
#pragma once

#include <memory>
#include <vector>

#include "formats/file_window.h"
#include "formats/parquet/metadata.h"

namespace tiercel::parquet {

// Parts of a remote file, fetched in one round trip. Threads share it.
class FetchedRanges {
 public:
  // Ranges may overlap, and what lies outside the file is left out.
  FetchedRanges(const File& file, std::vector<ByteRange> ranges, MemoryPool& memory);

  // The bytes from `offset` to the end of its range, with SIMD padding. None if no range has it.
  std::string_view from(std::uint64_t offset) const;

 private:
  std::vector<std::uint64_t> offsets_;
  std::vector<Buffer> buffers_;
};

// For one thread. A view has SIMD padding, and lasts until the next call.
class FileBytes {
 public:
  FileBytes(const File& file, MemoryPool& memory) : window_(memory) { window_.attach(file); }

  void use(std::shared_ptr<const FetchedRanges> fetched) { fetched_ = std::move(fetched); }

  // Both throw kCorruptFile for bytes outside the file.
  std::string_view read(ByteRange range);
  // At least one byte. There are fewer than asked for at the end of the file, or if fewer were fetched.
  std::string_view read_some(ByteRange range);

  std::uint64_t file_size() const { return window_.file().size_bytes(); }

 private:
  FileWindow window_;
  std::shared_ptr<const FetchedRanges> fetched_;
};

}  // namespace tiercel::parquet
