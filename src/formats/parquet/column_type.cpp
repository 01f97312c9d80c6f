#include "formats/parquet/column_type.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/error.h"
#include "formats/parquet/byte_cursor.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

using Kind = Annotation::Kind;

constexpr const char* kOutsideType = "a value lies outside the column's declared type";

void require_suitable(bool suitable) { require(suitable, "a column's logical type does not suit its physical type"); }

void set_type(ColumnType& column, Type type, Conversion conversion = Conversion::kNone) {
  column.type = type;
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

void resolve_timestamp(ColumnType& column, TimeUnit unit) {
  require_suitable(column.physical == PhysicalType::kInt64);
  if (unit == TimeUnit::kMillis) return set_type(column, TypeId::kTimestamp, Conversion::kMillis);
  if (unit == TimeUnit::kMicros) return set_type(column, TypeId::kTimestamp);
  if (unit == TimeUnit::kNanos) return set_type(column, TypeId::kTimestamp, Conversion::kNanos);
  refuse(column, "a timestamp in an unknown unit");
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
      return resolve_timestamp(column, annotation.unit);
    case Kind::kInterval:
      require_suitable(fixed_length && column.value_bytes == 12);
      return set_type(column, TypeId::kInterval, Conversion::kInterval);
    case Kind::kFloat16:
      require_suitable(fixed_length && column.value_bytes == 2);
      return set_type(column, TypeId::kFloat, Conversion::kFloat16);
    case Kind::kTime:
      return refuse(column, "of type TIME");
    case Kind::kUuid:
      return refuse(column, "of type UUID");
    default:
      return;
  }
}

ColumnType resolve_field(const SchemaElement& element, std::size_t leaf) {
  require(is_valid_utf8(element.name), "a column's name is not UTF-8");
  require(element.repetition >= Repetition::kRequired && element.repetition <= Repetition::kRepeated,
          "a column has an unknown repetition");
  ColumnType column{
      .name = std::string(element.name), .leaf = leaf, .optional = element.repetition != Repetition::kRequired};
  if (element.child_count != 0 || !element.type || element.repetition == Repetition::kRepeated) {
    refuse(column, "nested (a list, map or struct)");
    return column;
  }
  column.physical = *element.type;
  resolve_physical(column, element.type_length);
  resolve_annotation(column, element.annotation);
  return column;
}

template <typename From, typename Convert>
Vector convert_each(Vector physical, std::size_t count, Arena& arena, Convert convert) {
  const From* values = physical.values<From>();
  auto* converted = arena.allocate<decltype(convert(*values))>(count);
  for (std::size_t i = 0; i < count; ++i) converted[i] = convert(values[i]);
  return flat_vector(converted);
}

std::int64_t checked_micros(Int128 micros) {
  if (micros != static_cast<std::int64_t>(micros)) throw Error(ErrorCode::kOutOfRange, "a timestamp is out of range");
  return static_cast<std::int64_t>(micros);
}

std::int64_t from_nanos(std::int64_t nanos) {
  if (nanos % 1000 != 0) throw Error(ErrorCode::kUnsupported, "timestamps finer than a microsecond are not supported");
  return nanos / 1000;
}

// Nanoseconds of the day, then the Julian day.
std::int64_t from_int96(const StringRef& bytes) {
  constexpr std::int64_t kJulianDayOfEpoch = 2'440'588;
  const Int128 days = load<std::int32_t>(bytes.data() + 8) - kJulianDayOfEpoch;
  return checked_micros(days * core::kMicrosPerDay + load<std::int64_t>(bytes.data()) / 1000);
}

Int128 from_big_endian(const StringRef& string) {
  std::string_view bytes = string.view();
  require(!bytes.empty(), "a decimal has no bytes");
  // An inline string has padding to load.
  if (bytes.size() <= 8) {
    return static_cast<std::int64_t>(__builtin_bswap64(load<std::uint64_t>(bytes.data()))) >> (64 - 8 * bytes.size());
  }
  Int128 value = static_cast<std::int8_t>(bytes[0]);
  for (const char byte : bytes.substr(1)) {
    require(value >> 119 == value >> 127, kOutsideType);
    value = value * 256 + static_cast<std::uint8_t>(byte);
  }
  return value;
}

float from_float16(const StringRef& bytes) {
  const auto bits = load<std::uint16_t>(bytes.data());
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  float magnitude =
      std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024), std::max(exponent, 1) - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  }
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

// Months, days and milliseconds.
Interval from_interval(const StringRef& bytes) {
  return {load<std::int32_t>(bytes.data()), load<std::int32_t>(bytes.data() + 4),
          std::int64_t{load<std::uint32_t>(bytes.data() + 8)} * 1000};
}

Vector convert(Conversion conversion, Vector physical, std::size_t count, Arena& arena) {
  switch (conversion) {
    case Conversion::kNone:
      break;
    case Conversion::kUnsigned:
      if (measure_range(physical, count).min >= 0) break;
      if (physical.lane == Lane::kInt32) {
        return convert_each<std::uint32_t>(physical, count, arena, [](std::uint32_t n) { return std::int64_t{n}; });
      }
      return convert_each<std::uint64_t>(physical, count, arena, [](std::uint64_t n) { return Int128{n}; });
    case Conversion::kBigEndianDecimal:
      return convert_each<StringRef>(physical, count, arena, from_big_endian);
    case Conversion::kMillis:
      return convert_each<std::int64_t>(physical, count, arena, [](Int128 n) { return checked_micros(n * 1000); });
    case Conversion::kNanos:
      return convert_each<std::int64_t>(physical, count, arena, from_nanos);
    case Conversion::kInt96:
      return convert_each<StringRef>(physical, count, arena, from_int96);
    case Conversion::kFloat16:
      return convert_each<StringRef>(physical, count, arena, from_float16);
    case Conversion::kInterval:
      return convert_each<StringRef>(physical, count, arena, from_interval);
  }
  return physical;
}

}  // namespace

FileSchema resolve_schema(const std::vector<SchemaElement>& elements) {
  constexpr const char* kMalformed = "the schema is malformed";
  FileSchema schema;
  std::size_t next = 1;
  for (std::uint64_t field = 0; field < elements[0].child_count; ++field) {
    require(next < elements.size(), kMalformed);
    schema.columns.push_back(resolve_field(elements[next], schema.leaf_count));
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

Lane physical_lane(PhysicalType type) {
  constexpr Lane kLanes[] = {Lane::kInt8,    Lane::kInt32,   Lane::kInt64,  Lane::kString,
                             Lane::kFloat32, Lane::kFloat64, Lane::kString, Lane::kString};
  return kLanes[static_cast<std::size_t>(type)];
}

Vector to_sql_values(const ColumnType& column, Vector physical, std::size_t count, Arena& arena) {
  const Vector values = convert(column.conversion, physical, count, arena);
  if (!column.type.is_integral() || count == 0) return values;
  const IntegerRange range = measure_range(values, count);
  require(column.type.range().contains(range), kOutsideType);
  return to_lane(values, count, lane_for(range), arena);
}

}  // namespace tiercel::parquet
