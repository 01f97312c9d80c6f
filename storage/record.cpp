#include "storage/record.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "common/error.h"

namespace tiercel {
namespace {

// A type's code in a file is its position here, so this list only ever grows at its end.
constexpr TypeId kStoredTypes[] = {
    TypeId::kNull,       TypeId::kBoolean,     TypeId::kTinyInt,     TypeId::kSmallInt,  TypeId::kInteger,
    TypeId::kBigInt,     TypeId::kHugeInt,     TypeId::kUTinyInt,    TypeId::kUSmallInt, TypeId::kUInteger,
    TypeId::kUBigInt,    TypeId::kDecimal,     TypeId::kDate,        TypeId::kTimestamp, TypeId::kFloat,
    TypeId::kDouble,     TypeId::kInterval,    TypeId::kVarchar,     TypeId::kBlob,      TypeId::kTimestampTz,
    TypeId::kTimestampS, TypeId::kTimestampMs, TypeId::kTimestampNs, TypeId::kTime,      TypeId::kUuid,
    TypeId::kList,       TypeId::kArray,       TypeId::kMap,         TypeId::kStruct,    TypeId::kUnion,
    TypeId::kEnum,       TypeId::kJson,        TypeId::kUHugeInt,    TypeId::kTimeTz};
static_assert(std::size(kStoredTypes) == kTypeIdCount);

template <typename Unsigned>
void append_varint(std::string& bytes, Unsigned value) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
  bytes.push_back(static_cast<char>(value));
}

Type read_type_at(RecordReader& reader, std::size_t depth) {
  reader.expect(depth <= kMaxTypeDepth, "a type is nested too deeply");
  Type kind = kStoredTypes[reader.read_unsigned(std::size(kStoredTypes) - 1)];
  if (kind == TypeId::kDecimal) {
    const std::uint64_t precision = reader.read_unsigned(kMaxDecimalPrecision);
    return Type::decimal(static_cast<int>(precision), static_cast<int>(reader.read_unsigned(precision)));
  }
  if (!kind.is_nested() && kind != TypeId::kEnum) return kind;
  std::vector<std::string> labels;
  Schema parts;
  for (std::uint64_t count = reader.read_unsigned(); count > 0; --count) {
    labels.emplace_back(reader.read_text());
    if (kind.is_nested()) parts.push_back({labels.back(), read_type_at(reader, depth + 1)});
  }
  if (kind == TypeId::kEnum) return Type::enumeration(std::move(labels));
  if (kind.has_fields())
    return kind == TypeId::kStruct ? Type::structure(std::move(parts)) : Type::tagged_union(std::move(parts));
  reader.expect(parts.size() == (kind == TypeId::kMap ? 2 : 1), "a type has the wrong number of parts");
  if (kind == TypeId::kMap) return Type::map(parts[0].type, parts[1].type);
  return kind == TypeId::kList ? Type::list(parts[0].type) : Type::array(parts[0].type, reader.read_unsigned());
}

}  // namespace

void RecordWriter::write_unsigned(std::uint64_t value) { append_varint(record_.bytes, value); }

void RecordWriter::write_signed(Int128 value) {
  append_varint(record_.bytes, static_cast<UInt128>(value) << 1 ^ static_cast<UInt128>(value >> 127));
}

void RecordWriter::write_double(double value) { write_raw(&value, sizeof(value)); }

void RecordWriter::write_text(std::string_view text) {
  write_unsigned(text.size());
  record_.bytes.append(text);
}

void RecordWriter::write_raw(const void* data, std::size_t size_bytes) {
  record_.bytes.append(static_cast<const char*>(data), size_bytes);
}

void RecordWriter::write_type(const Type& type) {
  const TypeId* code = std::ranges::find(kStoredTypes, type.id());
  TIERCEL_CHECK(code != std::end(kStoredTypes));
  write_unsigned(static_cast<std::uint64_t>(code - kStoredTypes));
  if (type.id() == TypeId::kDecimal) {
    write_unsigned(static_cast<std::uint64_t>(type.precision()));
    write_unsigned(static_cast<std::uint64_t>(type.scale()));
  } else if (type == TypeId::kEnum) {
    write_unsigned(type.labels().size());
    for (const std::string& label : type.labels()) write_text(label);
  } else if (type.is_nested()) {
    const auto parts = std::span(type == TypeId::kMap ? type.element().fields() : type.fields())
                           .subspan(type == TypeId::kUnion ? 1 : 0);
    write_unsigned(parts.size());
    for (const Field& part : parts) {
      write_text(part.name);
      write_type(part.type);
    }
    if (type == TypeId::kArray) write_unsigned(type.array_size());
  }
}

void RecordReader::expect(bool condition, std::string_view problem) const {
  if (!condition) throw Error(ErrorCode::kCorruptFile, "{} is damaged: {}", origin_, problem);
}

UInt128 RecordReader::read_varint() {
  UInt128 value = 0;
  for (unsigned shift = 0;; shift += 7) {
    expect(shift < 128, "a number is too long");
    const auto byte = static_cast<unsigned char>(read_raw(1)[0]);
    value |= static_cast<UInt128>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

std::uint64_t RecordReader::read_unsigned(std::uint64_t max) {
  const UInt128 value = read_varint();
  expect(value <= max, "a number is out of range");
  return static_cast<std::uint64_t>(value);
}

Int128 RecordReader::read_signed() {
  const UInt128 value = read_varint();
  return static_cast<Int128>(value >> 1 ^ -(value & 1));
}

double RecordReader::read_double() {
  double value = 0;
  std::memcpy(&value, read_raw(sizeof(value)).data(), sizeof(value));
  return value;
}

std::string_view RecordReader::read_raw(std::size_t size_bytes) {
  expect(size_bytes <= rest_.size(), "it ends early");
  const std::string_view bytes = rest_.substr(0, size_bytes);
  rest_.remove_prefix(size_bytes);
  return bytes;
}

Type RecordReader::read_type() { return read_type_at(*this, 0); }

ExtentPtr RecordReader::read_extent() {
  expect(!extents_.empty(), "it lists too few extents");
  return std::exchange(extents_, extents_.subspan(1)).front();
}

}  // namespace tiercel
