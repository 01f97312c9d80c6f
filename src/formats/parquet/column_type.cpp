#include "formats/parquet/column_type.h"

#include <bit>

#include "common/error.h"
#include "formats/parquet/byte_cursor.h"
#include "types/text.h"

namespace tiercel::parquet {
namespace {

using Kind = Annotation::Kind;

void require_suitable(bool suitable) { require(suitable, "a column's logical type does not suit its physical type"); }

void set_type(ColumnType& column, Type type, Conversion conversion = Conversion::kNone) {
  column.type = std::move(type);
  column.conversion = conversion;
}

void refuse(ColumnType& column, std::string_view what) {
  set_type(column, TypeId::kBlob);
  column.unsupported = what;
}

void resolve_physical(ColumnType& column, std::int32_t type_length) {
  constexpr TypeId kTypes[] = {TypeId::kBoolean, TypeId::kInteger, TypeId::kBigInt, TypeId::kTimestamp,
                               TypeId::kFloat,   TypeId::kDouble,  TypeId::kBlob,   TypeId::kBlob};
  constexpr std::size_t kBytes[] = {0, 4, 8, 12, 4, 8, 0, 0};
  const auto index = static_cast<std::size_t>(column.physical);
  require(index < std::size(kTypes), "a column has an unknown physical type");
  set_type(column, kTypes[index], column.physical == PhysicalType::kInt96 ? Conversion::kInt96 : Conversion::kNone);
  column.value_bytes = kBytes[index];
  if (column.physical == PhysicalType::kFixedByteArray) {
    require(type_length > 0, "a fixed-length column has no length");
    column.value_bytes = static_cast<std::size_t>(type_length);
  }
}

void resolve_integer(ColumnType& column, const Annotation& annotation) {
  constexpr TypeId kSigned[] = {TypeId::kTinyInt, TypeId::kSmallInt, TypeId::kInteger, TypeId::kBigInt};
  constexpr TypeId kUnsigned[] = {TypeId::kUTinyInt, TypeId::kUSmallInt, TypeId::kUInteger, TypeId::kUBigInt};
  const auto width = static_cast<unsigned>(annotation.bit_width);
  require_suitable(std::has_single_bit(width) && width >= 8 && width <= 64 &&
                   column.physical == (width == 64 ? PhysicalType::kInt64 : PhysicalType::kInt32));
  const int index = std::countr_zero(width / 8);
  if (annotation.is_signed) return set_type(column, kSigned[index]);
  set_type(column, kUnsigned[index], width >= 32 ? Conversion::kUnsigned : Conversion::kNone);
}

void resolve_decimal(ColumnType& column, const Annotation& annotation) {
  const bool in_bytes = column.type == TypeId::kBlob;
  require_suitable(in_bytes || column.type.is_integer());
  require(annotation.precision > 0, "a decimal column has no precision");
  if (annotation.precision > kMaxDecimalPrecision) return refuse(column, "a decimal of more than 38 digits");
  if (annotation.scale < 0 || annotation.scale > annotation.precision) {
    return refuse(column, "a decimal whose scale is negative or above its precision");
  }
  set_type(column, Type::decimal(annotation.precision, annotation.scale),
           in_bytes ? Conversion::kBigEndianDecimal : Conversion::kNone);
}

void set_type_in_micros(ColumnType& column, TypeId type, TimeUnit unit) {
  if (unit == TimeUnit::kMillis) return set_type(column, type, Conversion::kMillis);
  if (unit == TimeUnit::kMicros) return set_type(column, type);
  if (unit == TimeUnit::kNanos) return set_type(column, type, Conversion::kNanos);
  refuse(column, "a time in an unknown unit");
}

void resolve_timestamp(ColumnType& column, const Annotation& annotation) {
  require_suitable(column.physical == PhysicalType::kInt64);
  if (annotation.unit == TimeUnit::kNanos && !annotation.is_utc) return set_type(column, TypeId::kTimestampNs);
  set_type_in_micros(column, annotation.is_utc ? TypeId::kTimestampTz : TypeId::kTimestamp, annotation.unit);
}

// An annotation that is not known leaves the physical type, as the format prescribes.
void resolve_annotation(ColumnType& column, const Annotation& annotation) {
  const bool fixed_length = column.physical == PhysicalType::kFixedByteArray;
  switch (annotation.kind) {
    case Kind::kString:
    case Kind::kEnum:
    case Kind::kJson:
      require_suitable(column.physical == PhysicalType::kByteArray);
      return set_type(column, TypeId::kVarchar);
    case Kind::kInteger:
      return resolve_integer(column, annotation);
    case Kind::kDecimal:
      return resolve_decimal(column, annotation);
    case Kind::kDate:
      require_suitable(column.physical == PhysicalType::kInt32);
      return set_type(column, TypeId::kDate);
    case Kind::kTimestamp:
      return resolve_timestamp(column, annotation);
    case Kind::kInterval:
      require_suitable(fixed_length && column.value_bytes == 12);
      return set_type(column, TypeId::kInterval, Conversion::kInterval);
    case Kind::kFloat16:
      require_suitable(fixed_length && column.value_bytes == 2);
      return set_type(column, TypeId::kFloat, Conversion::kFloat16);
    case Kind::kTime:
      require_suitable(column.physical ==
                       (annotation.unit == TimeUnit::kMillis ? PhysicalType::kInt32 : PhysicalType::kInt64));
      return set_type_in_micros(column, TypeId::kTime, annotation.unit);
    case Kind::kUuid:
      require_suitable(fixed_length && column.value_bytes == 16);
      return set_type(column, TypeId::kUuid, Conversion::kUuid);
    case Kind::kAlwaysNull:
      if (column.physical == PhysicalType::kInt32) set_type(column, TypeId::kNull);
      return;
    default:
      return;
  }
}

}  // namespace

ColumnType resolve_field(const SchemaElement& element, bool binary_as_string) {
  require(is_valid_utf8(element.name), "a column's name is not UTF-8");
  require(element.repetition >= Repetition::kRequired && element.repetition <= Repetition::kRepeated,
          "a column has an unknown repetition");
  ColumnType column{.name = std::string(element.name), .optional = element.repetition != Repetition::kRequired};
  if (element.child_count != 0 || !element.type || element.repetition == Repetition::kRepeated) {
    refuse(column, "nested (a list, map or struct)");
    return column;
  }
  column.physical = *element.type;
  resolve_physical(column, element.type_length);
  resolve_annotation(column, element.annotation);
  const bool is_bare = column.physical == PhysicalType::kByteArray && element.annotation.kind == Kind::kNone;
  if (binary_as_string && is_bare) set_type(column, TypeId::kVarchar);
  column.nullable = column.optional;
  if (column.type.is_integral()) column.range = column.type.range();
  return column;
}

FileSchema resolve_schema(const std::vector<SchemaElement>& elements, bool binary_as_string) {
  constexpr const char* kMalformed = "the schema is malformed";
  FileSchema schema;
  std::size_t next = 1;
  for (std::uint64_t field = 0; field < elements[0].child_count; ++field) {
    require(next < elements.size(), kMalformed);
    schema.columns.push_back(resolve_field(elements[next], binary_as_string));
    schema.columns.back().leaf = schema.leaf_count;
    for (std::uint64_t pending = 1; pending != 0; --pending) {
      require(next < elements.size() && elements[next].child_count < elements.size(), kMalformed);
      const SchemaElement& element = elements[next++];
      pending += element.child_count;
      if (element.child_count == 0 && element.type) ++schema.leaf_count;
    }
  }
  require(next == elements.size(), kMalformed);
  if (schema.columns.empty()) throw Error(ErrorCode::kUnsupported, "it has no columns");
  return schema;
}

}  // namespace tiercel::parquet
