#include "storage/disk/disk_writer.h"

#include <algorithm>

namespace tiercel {

void DiskWriter::write_unsigned(std::uint64_t value) {
  constexpr std::size_t kMaxBytes = 10;
  reserve(kMaxBytes);
  for (; value >= 0x80; value >>= 7) buffer_.data()[size_++] = static_cast<std::byte>(value | 0x80);
  buffer_.data()[size_++] = static_cast<std::byte>(value);
}

void DiskWriter::write_raw(const void* data, std::size_t size_bytes) {
  std::copy_n(static_cast<const std::byte*>(data), size_bytes, reserve(size_bytes));
  advance(size_bytes);
}

void DiskWriter::write_text(std::string_view text) {
  write_unsigned(text.size());
  write_raw(text.data(), text.size());
}

std::byte* DiskWriter::reserve(std::size_t size_bytes) {
  constexpr std::size_t kFirstBytes = 4000;
  if (size_ + size_bytes > buffer_.size()) {
    Buffer larger = memory_.allocate(std::max({size_ + size_bytes, buffer_.size() / 2 * 3, kFirstBytes}));
    std::copy_n(buffer_.data(), size_, larger.data());
    buffer_ = std::move(larger);
  }
  return buffer_.data() + size_;
}

}  // namespace tiercel
