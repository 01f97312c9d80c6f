#include "formats/parquet/written_column.h"

#include "common/error.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

using Kind = Annotation::Kind;

SchemaElement stored_as(PhysicalType type, Annotation annotation = {}, int length = 0) {
  return {.type = type, .type_length = length, .repetition = Repetition::kOptional, .annotation = annotation};
}

SchemaElement integer_element(const Type& type) {
  const int bits = std::bit_width(static_cast<std::uint64_t>(type.range().span()));
  return stored_as(bits == 64 ? PhysicalType::kInt64 : PhysicalType::kInt32,
                   {.kind = Kind::kInteger, .bit_width = bits, .is_signed = type.range().min < 0});
}

SchemaElement decimal_element(int precision, int scale) {
  const Annotation decimal{Kind::kDecimal, precision, scale};
  if (precision > 18) return stored_as(PhysicalType::kFixedByteArray, decimal, 16);
  return stored_as(precision > 9 ? PhysicalType::kInt64 : PhysicalType::kInt32, decimal);
}

SchemaElement time_element(Kind kind, TimeUnit unit, bool is_utc = false) {
  return stored_as(PhysicalType::kInt64, {.kind = kind, .unit = unit, .is_utc = is_utc});
}

SchemaElement element_of(const Field& field) {
  switch (field.type.id()) {
    case TypeId::kBoolean:
      return stored_as(PhysicalType::kBoolean);
    case TypeId::kNull:
    case TypeId::kInteger:
      return stored_as(PhysicalType::kInt32);
    case TypeId::kBigInt:
      return stored_as(PhysicalType::kInt64);
    case TypeId::kHugeInt:
    case TypeId::kUHugeInt:
      return decimal_element(kMaxDecimalPrecision, 0);
    case TypeId::kDecimal:
      return decimal_element(field.type.precision(), field.type.scale());
    case TypeId::kDate:
      return stored_as(PhysicalType::kInt32, {Kind::kDate});
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return time_element(Kind::kTimestamp, TimeUnit::kMicros, field.type == TypeId::kTimestampTz);
    case TypeId::kTimestampS:
    case TypeId::kTimestampMs:
      return time_element(Kind::kTimestamp, TimeUnit::kMillis);
    case TypeId::kTimestampNs:
      return time_element(Kind::kTimestamp, TimeUnit::kNanos);
    case TypeId::kTime:
      return time_element(Kind::kTime, TimeUnit::kMicros);
    case TypeId::kUuid:
      return stored_as(PhysicalType::kFixedByteArray, {Kind::kUuid}, 16);
    case TypeId::kFloat:
      return stored_as(PhysicalType::kFloat);
    case TypeId::kDouble:
      return stored_as(PhysicalType::kDouble);
    case TypeId::kInterval:
      return stored_as(PhysicalType::kFixedByteArray, {Kind::kInterval}, 12);
    case TypeId::kEnum:
    case TypeId::kVarchar:
      return stored_as(PhysicalType::kByteArray, {Kind::kString});
    case TypeId::kJson:
      return stored_as(PhysicalType::kByteArray, {Kind::kJson});
    case TypeId::kBlob:
      return stored_as(PhysicalType::kByteArray);
    default:
      if (field.type.is_integer()) return integer_element(field.type);
      throw Error(ErrorCode::kUnsupported, "writing column \"{}\" of type {} to Parquet is not supported", field.name,
                  field.type.name())
          .hint("cast it to VARCHAR");
  }
}

}  // namespace

WrittenColumn::WrittenColumn(const Field& field) : field_(&field), element_(element_of(field)) {
  element_.name = field.name;
  stored_ = resolve_field(element_);
}

Vector WrittenColumn::collect(std::span<const Batch> batches, std::size_t column, std::size_t row_count,
                              Arena& arena) const {
  const Type& type = field_->type;
  std::vector<VectorPiece> pieces;
  const Vector& first = batches.front().columns[column];
  ColumnLayout layout{.lane = type.is_integral() ? Lane::kInt8 : type.full_lane(),
                      .dictionary = type.is_string() && first.is_dictionary() ? first.dictionary : nullptr};
  for (const Batch& batch : batches) {
    const Vector& vector = pieces.emplace_back(VectorPiece{batch.columns[column], batch.row_count}).vector;
    if (type.is_integral()) layout.lane = std::max(layout.lane, vector.value_lane());
    if (layout.dictionary != nullptr && (!vector.is_dictionary() || vector.dictionary->id != layout.dictionary->id))
      layout.dictionary = nullptr;
  }
  if (layout.dictionary != nullptr) layout.lane = layout.dictionary->code_lane();
  const Vector values = concatenate(pieces, layout, arena);
  if (type.id() == TypeId::kEnum) return labels_of(values, row_count, arena);
  return type == TypeId::kHugeInt || type == TypeId::kUHugeInt ? as_decimals(values, row_count, arena) : values;
}

Vector WrittenColumn::labels_of(Vector positions, std::size_t row_count, Arena& arena) const {
  const auto* from = to_lane(positions, row_count, Lane::kInt32, arena).values<std::int32_t>();
  const std::vector<std::string>& labels = field_->type.labels();
  auto* strings = arena.allocate<StringRef>(row_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    strings[row] = StringRef(positions.is_valid(row) ? std::string_view(labels[from[row]]) : "");
  }
  return flat_vector(strings, positions.validity);
}

Vector WrittenColumn::as_decimals(Vector integers, std::size_t row_count, Arena& arena) const {
  if (field_->type == TypeId::kUHugeInt) {
    const auto* from = to_lane(integers, row_count, Lane::kInt128, arena).values<Int128>();
    auto* values = arena.allocate<Int128>(row_count);
    // What is too large for a sign becomes the least value, which is refused below.
    for (std::size_t row = 0; row < row_count; ++row) values[row] = from[row] < 0 ? from[row] ^ kInt128Min : kInt128Min;
    integers = flat_vector(values, integers.validity);
  }
  const IntegerRange range = measure_range(integers, row_count);
  if (range.empty() || stored_.range.contains(range)) return integers;
  throw Error(ErrorCode::kOutOfRange, "column \"{}\" has a {} of 39 digits, and is written to Parquet as DECIMAL(38,0)",
              field_->name, field_->type.name())
      .hint("cast it to VARCHAR or DOUBLE");
}

}  // namespace tiercel::parquet
