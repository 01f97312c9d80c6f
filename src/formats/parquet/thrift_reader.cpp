#include "formats/parquet/thrift_reader.h"

#include <utility>

namespace tiercel::parquet {
namespace {

constexpr int kMaxDepth = 32;
constexpr const char* kWrongType = "a metadata field has the wrong type";

}  // namespace

bool ThriftReader::read_bool() {
  const Kind kind = std::exchange(unread_, Kind::kNone);
  require(kind == Kind::kTrue || kind == Kind::kFalse, kWrongType);
  return kind == Kind::kTrue;
}

std::int64_t ThriftReader::read_integer() {
  const Kind kind = std::exchange(unread_, Kind::kNone);
  require(kind >= Kind::kByte && kind <= Kind::kInt64, kWrongType);
  return kind == Kind::kByte ? cursor_.take<std::int8_t>() : cursor_.take_zigzag();
}

std::uint64_t ThriftReader::read_size() {
  const std::int64_t value = read_integer();
  require(value >= 0, "a size or an offset is negative");
  return static_cast<std::uint64_t>(value);
}

std::int32_t ThriftReader::read_int32() {
  const std::int64_t value = read_integer();
  require(std::in_range<std::int32_t>(value), "a metadata field does not fit 32 bits");
  return static_cast<std::int32_t>(value);
}

std::string_view ThriftReader::read_bytes() {
  require(std::exchange(unread_, Kind::kNone) == Kind::kBytes, kWrongType);
  return cursor_.take(cursor_.take_varint());
}

// In a collection a boolean takes a byte, where a field's is part of its header.
ThriftReader::Kind ThriftReader::element_kind(unsigned nibble) {
  const auto kind = static_cast<Kind>(nibble);
  require(kind != Kind::kNone, kWrongType);
  return kind <= Kind::kFalse ? Kind::kByte : kind;
}

void ThriftReader::enter(Kind kind) {
  require(std::exchange(unread_, Kind::kNone) == kind, kWrongType);
  require(++depth_ <= kMaxDepth, "metadata is nested too deeply");
}

ThriftReader::ListHeader ThriftReader::enter_list() {
  enter(unread_ == Kind::kSet ? Kind::kSet : Kind::kList);
  const auto header = cursor_.take<std::uint8_t>();
  const std::uint64_t size = header >> 4 == 15 ? cursor_.take_varint() : header >> 4;
  return {size == 0 ? Kind::kNone : element_kind(header & 15U), size};
}

bool ThriftReader::next_field(int& id) {
  const auto header = cursor_.take<std::uint8_t>();
  unread_ = static_cast<Kind>(header & 15);
  if (unread_ == Kind::kNone) return false;
  id = static_cast<std::int16_t>(header >> 4 == 0 ? cursor_.take_zigzag() : id + (header >> 4));
  return true;
}

void ThriftReader::skip() {
  switch (unread_) {
    case Kind::kTrue:
    case Kind::kFalse:
      break;
    case Kind::kByte:
    case Kind::kInt16:
    case Kind::kInt32:
    case Kind::kInt64:
      read_integer();
      break;
    case Kind::kDouble:
      cursor_.take(8);
      break;
    case Kind::kUuid:
      cursor_.take(16);
      break;
    case Kind::kBytes:
      read_bytes();
      break;
    case Kind::kList:
    case Kind::kSet:
      read_list([] {});
      break;
    case Kind::kMap:
      skip_map();
      break;
    case Kind::kStruct:
      read_struct([](int /*id*/) {});
      break;
    default:
      throw_damaged(kWrongType);
  }
  unread_ = Kind::kNone;
}

void ThriftReader::skip_map() {
  enter(Kind::kMap);
  const std::uint64_t size = cursor_.take_varint();
  const unsigned kinds = size == 0 ? 0 : cursor_.take<std::uint8_t>();
  for (std::uint64_t i = 0; i < size; ++i) {
    for (const unsigned nibble : {kinds >> 4, kinds & 15}) {
      unread_ = element_kind(nibble);
      skip();
    }
  }
  --depth_;
}

}  // namespace tiercel::parquet
