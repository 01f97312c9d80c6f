// A file of which some ranges can be fetched ahead, in one round trip if it is remote. A read that lies within one of
// them is served from memory. For one thread.
#pragma once

#include "formats/fetched_ranges.h"

namespace tiercel {

class PrefetchedFile final : public File {
 public:
  // The file outlives it.
  PrefetchedFile(const File& file, MemoryPool& memory) : file_(file), memory_(memory) {}

  void prefetch(std::vector<FileRange> ranges) {
    fetched_ = {};  // The earlier ranges give their memory back first.
    fetched_ = FetchedRanges(file_, std::move(ranges), memory_);
  }

  const std::string& path() const override { return file_.path(); }
  FileVersion version() const override { return file_.version(); }
  bool is_remote() const override { return file_.is_remote(); }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    const std::string_view fetched = fetched_.from(offset);
    if (fetched.size() < bytes.size()) return file_.read(offset, bytes);
    fetched.copy(reinterpret_cast<char*>(bytes.data()), bytes.size());
  }

 private:
  const File& file_;
  MemoryPool& memory_;
  FetchedRanges fetched_;
};

}  // namespace tiercel
