// A 16-byte view of text or a blob. Up to 12 bytes sit inside it, padded with zeros; a longer string keeps its first
// four bytes here and points at the whole. It owns nothing, and all-zero bytes are the empty string.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace tiercel {

inline constexpr std::size_t kMaxStringBytes = 0x7fffffff;

class alignas(8) StringRef {
 public:
  static constexpr std::size_t kInlineBytes = 12;

  StringRef() = default;
  StringRef(const char* data, std::size_t size) : size_(static_cast<std::uint32_t>(size)), bytes_{} {
    if (size > kInlineBytes) {
      std::memcpy(bytes_, data, 4);
      std::memcpy(bytes_ + 4, &data, 8);
    } else if (size != 0) {
      std::memcpy(bytes_, data, size);
    }
  }
  explicit StringRef(std::string_view text) : StringRef(text.data(), text.size()) {}

  // The same without a branch on the size, where 12 bytes from `data` are readable whatever the size.
  static StringRef from_padded(const char* data, std::size_t size) {
    std::uint32_t prefix = 0;
    std::uint64_t rest = 0;
    std::memcpy(&prefix, data, 4);
    std::memcpy(&rest, data + 4, 8);
    const std::size_t prefix_bytes = size < 4 ? size : 4;
    const std::size_t rest_bits = (size - prefix_bytes) * 4 & 63;  // Half of them, since a shift by 64 is undefined.
    prefix &= static_cast<std::uint32_t>((std::uint64_t{1} << prefix_bytes * 8) - 1);
    rest &= (std::uint64_t{1} << rest_bits << rest_bits) - 1;
    const std::uint64_t words[2] = {size | std::uint64_t{prefix} << 32,
                                    size > kInlineBytes ? reinterpret_cast<std::uintptr_t>(data) : rest};
    StringRef result;
    std::memcpy(static_cast<void*>(&result), words, sizeof(words));
    return result;
  }

  std::size_t size() const { return size_; }
  bool is_inline() const { return size_ <= kInlineBytes; }
  // For an inline string this points into the StringRef itself.
  const char* data() const { return is_inline() ? bytes_ : pointer(); }
  std::string_view view() const { return {data(), size_}; }

  // The size with the prefix, and the rest of an inline string or else the pointer.
  std::uint64_t head_word() const { return word(0); }
  std::uint64_t tail_word() const { return word(1); }

  friend bool operator==(const StringRef& a, const StringRef& b) {
    if (a.head_word() != b.head_word()) return false;
    if (a.tail_word() == b.tail_word()) return true;
    return !a.is_inline() && std::memcmp(a.pointer(), b.pointer(), a.size_) == 0;
  }

  // Negative, zero or positive, in unsigned byte order.
  friend int compare(const StringRef& a, const StringRef& b) {
    const std::uint32_t a_prefix = __builtin_bswap32(static_cast<std::uint32_t>(a.head_word() >> 32));
    const std::uint32_t b_prefix = __builtin_bswap32(static_cast<std::uint32_t>(b.head_word() >> 32));
    if (a_prefix != b_prefix) return a_prefix < b_prefix ? -1 : 1;
    return a.view().compare(b.view());
  }
  friend bool operator<(const StringRef& a, const StringRef& b) { return compare(a, b) < 0; }

 private:
  std::uint64_t word(std::size_t index) const {
    std::uint64_t result = 0;
    std::memcpy(&result, reinterpret_cast<const char*>(this) + 8 * index, 8);
    return result;
  }
  const char* pointer() const {
    const char* result = nullptr;
    std::memcpy(static_cast<void*>(&result), bytes_ + 4, 8);
    return result;
  }

  std::uint32_t size_;
  char bytes_[kInlineBytes];
};

}  // namespace tiercel
