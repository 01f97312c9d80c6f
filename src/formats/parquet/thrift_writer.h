// Thrift's compact protocol, written. A writer starts inside the outermost struct, whose fields come in order of id.
#pragma once

#include <string>

#include "formats/parquet/thrift_reader.h"

namespace tiercel::parquet {

// Both write at most 10 bytes, and return their end.
inline char* store_varint(char* out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

inline char* store_zigzag(char* out, std::int64_t value) {
  return store_varint(out, static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
}

class ThriftWriter {
 public:
  // In place of an id, for the elements of a list.
  static constexpr int kElement = 0;

  void write_bool(int id, bool value) {
    const ThriftKind kind = value ? ThriftKind::kTrue : ThriftKind::kFalse;
    id == kElement ? bytes_.push_back(static_cast<char>(kind)) : begin(id, kind);
  }
  void write_byte(int id, int value) {
    begin(id, ThriftKind::kByte);
    bytes_.push_back(static_cast<char>(value));
  }
  // For integers and enumerators.
  void write_int32(int id, auto value) { write_integer(id, ThriftKind::kInt32, static_cast<std::int32_t>(value)); }
  void write_int64(int id, auto value) { write_integer(id, ThriftKind::kInt64, static_cast<std::int64_t>(value)); }
  void write_bytes(int id, std::string_view value) {
    begin(id, ThriftKind::kBytes);
    append_size(value.size());
    bytes_.append(value);
  }

  void write_struct(int id, auto write_fields) {
    begin(id, ThriftKind::kStruct);
    const int outer_id = std::exchange(last_id_, 0);
    write_fields();
    bytes_.push_back('\0');
    last_id_ = outer_id;
  }
  // A union whose chosen member has no fields.
  void write_choice(int id, int choice) {
    write_struct(id, [&] { write_struct(choice, [] {}); });
  }

  // Calls write(item), which writes one element, for each item.
  void write_list(int id, ThriftKind kind, const auto& items, auto write) {
    begin(id, ThriftKind::kList);
    const std::size_t size = std::size(items);
    bytes_.push_back(static_cast<char>(std::min<std::size_t>(size, 15) << 4 | static_cast<unsigned>(kind)));
    if (size >= 15) append_size(size);
    for (const auto& item : items) write(item);
  }
  void write_structs(int id, const auto& items, auto write_fields) {
    write_list(id, ThriftKind::kStruct, items,
               [&](const auto& item) { write_struct(kElement, [&] { write_fields(item); }); });
  }

  std::string finish() { return std::move(bytes_ += '\0'); }

 private:
  // No two of Parquet's ids in one struct are more than 15 apart.
  void begin(int id, ThriftKind kind) {
    if (id != kElement)
      bytes_.push_back(static_cast<char>((id - std::exchange(last_id_, id)) << 4 | static_cast<int>(kind)));
  }
  void write_integer(int id, ThriftKind kind, std::int64_t value) {
    begin(id, kind);
    char bytes[10];
    bytes_.append(bytes, store_zigzag(bytes, value));
  }
  void append_size(std::size_t size) {
    char bytes[10];
    bytes_.append(bytes, store_varint(bytes, size));
  }

  std::string bytes_;
  int last_id_ = 0;
};

}  // namespace tiercel::parquet
