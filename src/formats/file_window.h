// A reusable buffer over part of a file, for one thread.
#pragma once

#include <string_view>

#include "common/file.h"
#include "common/memory_pool.h"

namespace tiercel {

class FileWindow {
 public:
  explicit FileWindow(MemoryPool& memory) : memory_(&memory) {}

  // The file must outlive its use here.
  void attach(const File& file) {
    file_ = &file;
    begin_ = end_ = 0;
  }
  const File& file() const { return *file_; }

  // Bytes [begin, end) of the file, followed by SIMD padding, and valid until the next call. If they have to be read,
  // up to `read_ahead` more are read with them.
  std::string_view fetch(std::uint64_t begin, std::uint64_t end, std::size_t read_ahead = 0);

 private:
  MemoryPool* memory_;
  const File* file_ = nullptr;
  Buffer buffer_;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace tiercel
