// The gaps between the used ranges of a file. It hands out the lowest that fits, so that the file's end comes free.
// Nothing is given back: its owner builds another.
#pragma once

#include <array>
#include <vector>

#include "storage/file/layout.h"

namespace tiercel::dbfile {

// The bytes that an extent takes. They are never none, so it can be locked.
FileRange footprint(FileRange extent);

class FreeSpace {
 public:
  // The ranges may overlap, and come in any order.
  explicit FreeSpace(std::vector<FileRange> used);

  // Returns the offset.
  std::uint64_t take(std::uint64_t size_bytes);
  std::uint64_t gap_bytes_before(std::uint64_t offset) const;
  // All from here on is free.
  std::uint64_t end() const { return end_; }

 private:
  std::vector<FileRange> gaps_;  // Ascending.
  // No gap before first_gap_[k] has 2^k bytes.
  std::array<std::size_t, 64> first_gap_{};
  std::uint64_t end_ = kFirstExtentOffset;
};

}  // namespace tiercel::dbfile
