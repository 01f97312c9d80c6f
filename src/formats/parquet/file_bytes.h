// How a scan gets at a file's bytes: from what was fetched ahead if that has them, and else by reading.
#pragma once

#include <memory>

#include "formats/fetched_ranges.h"
#include "formats/file_window.h"
#include "formats/parquet/metadata.h"

namespace tiercel::parquet {

// For one thread. A view has SIMD padding, and lasts until the next call.
class FileBytes {
 public:
  FileBytes(const File& file, MemoryPool& memory) : window_(memory) { window_.attach(file); }

  void use(std::shared_ptr<const FetchedRanges> fetched) { fetched_ = std::move(fetched); }

  // Both throw kCorruptFile for bytes outside the file.
  std::string_view read(FileRange range);
  // At least one byte. There are fewer than asked for at the end of the file, or if fewer were fetched.
  std::string_view read_some(FileRange range);

  std::uint64_t file_size() const { return window_.file().size_bytes(); }

 private:
  FileWindow window_;
  std::shared_ptr<const FetchedRanges> fetched_;
};

}  // namespace tiercel::parquet
