// A file of which some ranges can be fetched ahead, in one round trip if it is remote. A read that lies within one of
// them is served from memory. For one thread.
#pragma once

#include <map>

#include "common/file.h"
#include "common/file_system.h"
#include "common/memory_pool.h"

namespace tiercel {

class PrefetchedFile final : public File {
 public:
  // The file outlives it.
  PrefetchedFile(const File& file, MemoryPool& memory) : file_(file), memory_(memory) {}

  // Drops what was fetched before. Ranges that start outside the file are left out, and the others cut at its end.
  void prefetch(std::span<const FileRange> ranges);

  const std::string& path() const override { return file_.path(); }
  FileVersion version() const override { return file_.version(); }
  bool is_remote() const override { return file_.is_remote(); }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override;

 private:
  const File& file_;
  MemoryPool& memory_;
  std::map<std::uint64_t, Buffer> fetched_;  // By offset.
};

}  // namespace tiercel
