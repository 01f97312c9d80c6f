// Reading from bytes that nobody vouches for. Whatever would pass their end throws kCorruptFile.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace tiercel::parquet {

inline constexpr const char* kTooFewValues = "a page has fewer values than it declares";

// The reader of the file adds its name to the message.
[[noreturn]] void throw_damaged(std::string_view reason);
[[noreturn]] void throw_wrong_statistics(std::string_view reason);

inline void require(bool condition, const char* reason) {
  if (!condition) [[unlikely]] {
    throw_damaged(reason);
  }
}

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes = {}) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(std::size_t count) {
    require(count <= rest_.size(), "data ends early");
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename T>
  T take() {
    return load<T>(take(sizeof(T)).data());
  }

  // Bytes that follow their number, in 32 bits.
  std::string_view take_prefixed() { return take(take<std::uint32_t>()); }

  std::uint64_t take_varint() {
    const auto first = take<std::uint8_t>();
    return first < 0x80 ? first : finish_varint(first);
  }

  std::int64_t take_zigzag() {
    const std::uint64_t folded = take_varint();
    return static_cast<std::int64_t>(folded >> 1 ^ (0 - (folded & 1)));
  }

 private:
  std::uint64_t finish_varint(std::uint8_t first) {
    std::uint64_t value = first & 0x7fU;
    for (unsigned shift = 7; shift < 64; shift += 7) {
      const auto byte = take<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw_damaged("a number has more than 64 bits");
  }

  std::string_view rest_;
};

}  // namespace tiercel::parquet
