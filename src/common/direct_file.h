// A local file that is open for reads which bypass the system's cache, for a library that takes its descriptor.
#pragma once

#include <memory>

#include "common/file.h"

namespace tiercel {

class Descriptor;

// Offsets, sizes and addresses of such reads are multiples of this.
inline constexpr std::size_t kDirectReadUnit = 4096;

class DirectFile {
 public:
  // Opens it again by its path. Throws kIo if the file system has no such reads, or the path leads to other bytes now.
  explicit DirectFile(const File& file);
  ~DirectFile();

  int descriptor() const;

 private:
  std::unique_ptr<Descriptor> descriptor_;
};

}  // namespace tiercel
