// Thrift's compact protocol, read in place. Types, sizes and depth are checked, and every step consumes a byte, so the
// work is bounded by the input.
#pragma once

#include <utility>

#include "formats/parquet/byte_cursor.h"

namespace tiercel::parquet {

enum class ThriftKind : std::uint8_t {
  kNone,
  kTrue,
  kFalse,
  kByte,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kBytes,
  kList,
  kSet,
  kMap,
  kStruct,
  kUuid,
};

class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes) : cursor_(bytes) {}

  std::string_view rest() const { return cursor_.rest(); }

  bool is_at_integer() const { return unread_ >= Kind::kByte && unread_ <= Kind::kInt64; }

  // Each of these reads the current value: the outermost struct, or the field or element being visited.
  bool read_bool();
  std::int64_t read_integer();
  // Of a field that counts something, so is never negative.
  std::uint64_t read_size();
  std::int32_t read_int32();
  std::string_view read_bytes();

  // Calls visit(field_id) for each field. A field that it does not read is skipped.
  template <typename Visit>
  void read_struct(Visit&& visit) {
    enter(Kind::kStruct);
    for (int id = 0; next_field(id);) {
      visit(id);
      skip_unread();
    }
    --depth_;
  }

  // Calls visit() for each element.
  template <typename Visit>
  void read_list(Visit&& visit) {
    const ListHeader list = enter_list();
    for (std::uint64_t i = 0; i < list.size; ++i) {
      unread_ = list.element;
      visit();
      skip_unread();
    }
    --depth_;
  }

 private:
  using Kind = ThriftKind;

  static constexpr int kMaxDepth = 32;
  static constexpr const char* kWrongType = "a metadata field has the wrong type";

  struct ListHeader {
    Kind element;
    std::uint64_t size;
  };

  static Kind element_kind(unsigned nibble);
  void enter(Kind kind);
  ListHeader enter_list();
  bool next_field(int& id);
  void skip_unread() {
    if (unread_ != Kind::kNone) skip();
  }
  void skip();
  void skip_map();

  ByteCursor cursor_;
  Kind unread_ = Kind::kStruct;
  int depth_ = 0;
};

inline std::int64_t ThriftReader::read_integer() {
  const Kind kind = std::exchange(unread_, Kind::kNone);
  require(kind >= Kind::kByte && kind <= Kind::kInt64, kWrongType);
  return kind == Kind::kByte ? cursor_.take<std::int8_t>() : cursor_.take_zigzag();
}

inline std::uint64_t ThriftReader::read_size() {
  const std::int64_t value = read_integer();
  require(value >= 0, "a size or an offset is negative");
  return static_cast<std::uint64_t>(value);
}

inline std::int32_t ThriftReader::read_int32() {
  const std::int64_t value = read_integer();
  require(std::in_range<std::int32_t>(value), "a metadata field does not fit 32 bits");
  return static_cast<std::int32_t>(value);
}

inline std::string_view ThriftReader::read_bytes() {
  require(std::exchange(unread_, Kind::kNone) == Kind::kBytes, kWrongType);
  return cursor_.take(cursor_.take_varint());
}

inline void ThriftReader::enter(Kind kind) {
  require(std::exchange(unread_, Kind::kNone) == kind, kWrongType);
  require(++depth_ <= kMaxDepth, "metadata is nested too deeply");
}

inline bool ThriftReader::next_field(int& id) {
  const auto header = cursor_.take<std::uint8_t>();
  unread_ = static_cast<Kind>(header & 15);
  if (unread_ == Kind::kNone) return false;
  id = static_cast<std::int16_t>(header >> 4 == 0 ? cursor_.take_zigzag() : id + (header >> 4));
  return true;
}

}  // namespace tiercel::parquet
