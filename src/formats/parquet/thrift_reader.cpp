#include "formats/parquet/thrift_reader.h"

#include <utility>

namespace tiercel::parquet {

bool ThriftReader::read_bool() {
  const Kind kind = std::exchange(unread_, Kind::kNone);
  require(kind == Kind::kTrue || kind == Kind::kFalse, kWrongType);
  return kind == Kind::kTrue;
}

// In a collection a boolean takes a byte, where a field's is part of its header.
ThriftReader::Kind ThriftReader::element_kind(unsigned nibble) {
  const auto kind = static_cast<Kind>(nibble);
  require(kind != Kind::kNone, kWrongType);
  return kind <= Kind::kFalse ? Kind::kByte : kind;
}

ThriftReader::ListHeader ThriftReader::enter_list() {
  enter(unread_ == Kind::kSet ? Kind::kSet : Kind::kList);
  const auto header = cursor_.take<std::uint8_t>();
  const std::uint64_t size = header >> 4 == 15 ? cursor_.take_varint() : header >> 4;
  return {size == 0 ? Kind::kNone : element_kind(header & 15U), size};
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
