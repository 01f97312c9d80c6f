// Runs of bytes in a database file, as the layers above the file see them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tiercel {

// Its bytes never change and stay readable while the object lives, even if a checkpoint moves them or no root lists
// them any more. Any thread may read it.
class Extent {
 public:
  virtual ~Extent() = default;
  virtual std::size_t size_bytes() const = 0;
  // Fills `bytes`, which has size_bytes(). Throws kCorruptFile if the checksum is wrong, or kIo.
  virtual void read(std::span<std::byte> bytes) const = 0;
  // For messages: `"sales.db" at byte 8192`.
  virtual std::string location() const = 0;
};
// One extent of one open file is one object, however often it is read from a root.
using ExtentPtr = std::shared_ptr<const Extent>;

class ExtentStore {
 public:
  virtual ~ExtentStore() = default;
  // Any thread may call this while the process is the file's writer. The bytes become durable with the first
  // checkpoint that lists them; if none does, their space is free again once the extent is destroyed.
  virtual ExtentPtr write(std::span<const std::byte> bytes) = 0;
  // The same for several, which then lie side by side.
  virtual std::vector<ExtentPtr> write_together(std::span<const std::span<const std::byte>> parts) {
    std::vector<ExtentPtr> extents;
    for (const std::span<const std::byte> bytes : parts) extents.push_back(write(bytes));
    return extents;
  }
  virtual bool owns(const Extent& extent) const = 0;

  // As those of SharedFile.
  virtual bool is_remote() const { return false; }
  virtual std::shared_ptr<const void> fetch_ahead(std::span<const Extent* const> /*extents*/) const { return nullptr; }
};

}  // namespace tiercel
