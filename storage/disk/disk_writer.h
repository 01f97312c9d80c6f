// Collects the bytes of an extent in the memory pool. Numbers are written as a RecordReader reads them.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "common/memory_pool.h"

namespace tiercel {

static_assert(std::endian::native == std::endian::little, "Arrays go to the disk as they lie in memory.");

class DiskWriter {
 public:
  explicit DiskWriter(MemoryPool& memory) : memory_(memory) {}

  void write_unsigned(std::uint64_t value);
  void write_signed(std::int64_t value) {
    write_unsigned(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
  }
  void write_raw(const void* data, std::size_t size_bytes);
  void write_text(std::string_view text);

  // Room for this many more bytes, which count once advance() says how many were filled.
  std::byte* reserve(std::size_t size_bytes);
  void advance(std::size_t size_bytes) { size_ += size_bytes; }

  std::span<const std::byte> bytes() const { return {buffer_.data(), size_}; }
  std::string_view text() const { return {buffer_.as<char>(), size_}; }
  MemoryPool& memory() const { return memory_; }

 private:
  MemoryPool& memory_;
  Buffer buffer_;
  std::size_t size_ = 0;
};

}  // namespace tiercel
