// Thrift's compact protocol, read in place. Types, sizes and depth are checked, and every step consumes a byte, so the
// work is bounded by the input.
#pragma once

#include "formats/parquet/byte_cursor.h"

namespace tiercel::parquet {

class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes) : cursor_(bytes) {}

  std::string_view rest() const { return cursor_.rest(); }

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
  enum class Kind : std::uint8_t {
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

}  // namespace tiercel::parquet
