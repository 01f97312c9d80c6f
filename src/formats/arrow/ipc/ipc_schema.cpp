#include "formats/arrow/ipc/ipc_schema.h"

#include "formats/source_support.h"
#include "types/text.h"

namespace tiercel::ipc {
namespace {

// Fields may share their text, so the size of the metadata does not bound this.
constexpr std::size_t kMaxNameBytes = 64 << 20;

struct TypeInfo {
  wire::Type type;
  std::string_view format;  // Its start, if the type has parameters.
  ArrayShape shape;
};

constexpr TypeInfo kTypes[] = {
    {wire::Type::Null, "n", {0}},
    {wire::Type::Int, "", {2}},
    {wire::Type::FloatingPoint, "", {2}},
    {wire::Type::Binary, "z", {3}},
    {wire::Type::Utf8, "u", {3}},
    {wire::Type::Bool, "b", {2}},
    {wire::Type::Decimal, "d:", {2}},
    {wire::Type::Date, "td", {2}},
    {wire::Type::Time, "tt", {2}},
    {wire::Type::Timestamp, "ts", {2}},
    {wire::Type::Interval, "ti", {2}},
    {wire::Type::List, "+l", {2}},
    {wire::Type::Struct, "+s", {1}},
    {wire::Type::Union, "+u", {.buffer_count = 1, .is_union = true}},
    {wire::Type::FixedSizeBinary, "w:", {2}},
    {wire::Type::FixedSizeList, "+w", {1}},
    {wire::Type::Map, "+m", {2}},
    {wire::Type::Duration, "tD", {2}},
    {wire::Type::LargeBinary, "Z", {3}},
    {wire::Type::LargeUtf8, "U", {3}},
    {wire::Type::LargeList, "+L", {2}},
    {wire::Type::RunEndEncoded, "+r", {0}},
    {wire::Type::BinaryView, "vz", {2, true}},
    {wire::Type::Utf8View, "vu", {2, true}},
    {wire::Type::ListView, "+vl", {3}},
    {wire::Type::LargeListView, "+vL", {3}},
};

std::string_view text_of(const flatbuffers::String* text) {
  return text == nullptr ? std::string_view() : std::string_view(text->c_str(), text->size());
}

const TypeInfo& info_of(const wire::Field& field) {
  require(field.type() != nullptr, "a field has no type");
  for (const TypeInfo& info : kTypes) {
    if (info.type == field.type_type()) return info;
  }
  throw Error(ErrorCode::kUnsupported, "type number {} is not supported", static_cast<int>(field.type_type()));
}

std::string letter_of(auto choice, std::string_view letters) {
  require(static_cast<std::size_t>(choice) < letters.size(), "a type has an unknown unit or precision");
  return {letters[static_cast<std::size_t>(choice)]};
}

std::string format_of(const wire::Int& type) {
  const auto bits = static_cast<unsigned>(type.bit_width());
  require(std::has_single_bit(bits) && bits >= 8, "an integer has an unknown width");
  // Polars writes them, though the format has none.
  if (bits > 64) throw Error(ErrorCode::kUnsupported, "integers of {} bits are not supported", bits);
  return letter_of(std::countr_zero(bits / 8), type.is_signed() ? "csil" : "CSIL");
}

std::string parameters_of(const wire::Field& field) {
  constexpr std::string_view kUnits = "smun";
  if (const auto* type = field.type_as_Int()) return format_of(*type);
  if (const auto* type = field.type_as_FloatingPoint()) return letter_of(type->precision(), "efg");
  if (const auto* type = field.type_as_Date()) return letter_of(type->unit(), "Dm");
  if (const auto* type = field.type_as_Interval()) return letter_of(type->unit(), "MDn");
  if (const auto* type = field.type_as_Duration()) return letter_of(type->unit(), kUnits);
  if (const auto* type = field.type_as_FixedSizeBinary()) return std::to_string(type->byte_width());
  if (const auto* type = field.type_as_Decimal()) {
    return fmt::format("{},{},{}", type->precision(), type->scale(), type->bit_width());
  }
  if (const auto* type = field.type_as_Time()) {
    require(type->bit_width() == (type->unit() <= wire::TimeUnit::Millisecond ? 32 : 64),
            "a time's width does not suit its unit");
    return letter_of(type->unit(), kUnits);
  }
  if (const auto* type = field.type_as_Timestamp()) {
    return letter_of(type->unit(), kUnits) + (text_of(type->zone()).empty() ? ":" : ":UTC");
  }
  return "";
}

std::string_view extension_of(const wire::Field& field) {
  if (field.metadata() == nullptr) return {};
  for (const wire::KeyValue* pair : *field.metadata()) {
    if (text_of(pair->key()) == kArrowExtensionKey) return text_of(pair->value());
  }
  return {};
}

ArrowFormat padded_format(std::string_view text, std::string_view extension) {
  ArrowFormat format = parse_arrow_format(text, extension);
  format.is_padded = true;
  return format;
}

ArrowFormat format_of(const wire::Field& field) {
  return padded_format(std::string(info_of(field).format) + parameters_of(field), extension_of(field));
}

// The verifier has bounded the depth, and the number of fields.
void list_arrays(const wire::Field& field, std::vector<ArrayShape>& arrays) {
  const TypeInfo& info = info_of(field);
  if (field.dictionary() != nullptr) return arrays.push_back({2});
  arrays.push_back(info.shape);
  const wire::Union* choice = field.type_as_Union();
  if (choice != nullptr && choice->mode() == wire::UnionMode::Dense) ++arrays.back().buffer_count;
  if (field.children() == nullptr) return;
  for (const wire::Field* child : *field.children()) list_arrays(*child, arrays);
}

void read_type(const wire::Field& field, Column& column) {
  const wire::Field* values = &field;
  if (field.type_type() == wire::Type::RunEndEncoded && field.dictionary() == nullptr) {
    require(field.children() != nullptr && field.children()->size() == 2, "runs need their ends and their values");
    const wire::Field& ends = *field.children()->Get(0);
    require(ends.type_type() == wire::Type::Int && (ends.children() == nullptr || ends.children()->size() == 0),
            "the ends of runs must be integers");
    column.field.run_ends = format_of(ends);
    values = field.children()->Get(1);
  }
  column.field.values = format_of(*values);
  if (const wire::DictionaryEncoding* dictionary = values->dictionary()) {
    column.field.codes =
        padded_format(dictionary->code_type() != nullptr ? format_of(*dictionary->code_type()) : "i", "");
    column.dictionary_id = dictionary->id();
  }
}

Column read_column(const wire::Field& field, std::string name, std::vector<ArrayShape>& arrays) {
  Column column{.field = {std::move(name)}, .first_array = arrays.size()};
  in_arrow_column(column.field.name, [&] {
    list_arrays(field, arrays);
    try {
      read_type(field, column);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnsupported) throw;
      column.field = {column.field.name, {TypeId::kBlob}};
      column.unsupported = error.message();
    }
  });
  return column;
}

using BuiltType = std::pair<wire::Type, flatbuffers::Offset<void>>;

// Of the formats that results are exported in, and UUIDs.
BuiltType build_type(const ArrowFormat& format, flatbuffers::FlatBufferBuilder& builder) {
  using enum wire::TimeUnit;
  const Type& type = format.type;
  const auto bits = static_cast<int>(format.width * 8);
  const auto bare = [&](wire::Type name) { return BuiltType{name, wire::CreateBare(builder).Union()}; };
  const auto timestamp = [&](wire::TimeUnit unit, const char* zone = nullptr) {
    return BuiltType{wire::Type::Timestamp, wire::CreateTimestampDirect(builder, unit, zone).Union()};
  };
  switch (type.id()) {
    case TypeId::kNull:
      return bare(wire::Type::Null);
    case TypeId::kBoolean:
      return bare(wire::Type::Bool);
    case TypeId::kVarchar:
      return bare(wire::Type::Utf8);
    case TypeId::kBlob:
      return bare(wire::Type::Binary);
    case TypeId::kUuid:
      return {wire::Type::FixedSizeBinary, wire::CreateFixedSizeBinary(builder, bits / 8).Union()};
    case TypeId::kDecimal:
      return {wire::Type::Decimal, wire::CreateDecimal(builder, type.precision(), type.scale(), bits).Union()};
    case TypeId::kFloat:
    case TypeId::kDouble:
      return {
          wire::Type::FloatingPoint,
          wire::CreateFloatingPoint(builder, bits == 32 ? wire::Precision::Single : wire::Precision::Double).Union()};
    case TypeId::kDate:
      return {wire::Type::Date, wire::CreateDate(builder, wire::DateUnit::Day).Union()};
    case TypeId::kTime:
      return {wire::Type::Time, wire::CreateTime(builder, Microsecond, bits).Union()};
    case TypeId::kInterval:
      return {wire::Type::Interval, wire::CreateInterval(builder, wire::IntervalUnit::MonthDayNano).Union()};
    case TypeId::kTimestampS:
      return timestamp(Second);
    case TypeId::kTimestampMs:
      return timestamp(Millisecond);
    case TypeId::kTimestamp:
      return timestamp(Microsecond);
    case TypeId::kTimestampNs:
      return timestamp(Nanosecond);
    case TypeId::kTimestampTz:
      return timestamp(Microsecond, "UTC");
    default:
      TIERCEL_CHECK(type.is_integer());
      return {wire::Type::Int, wire::CreateInt(builder, bits, format.layout == ArrowLayout::kSigned).Union()};
  }
}

flatbuffers::Offset<wire::Field> build_field(const ArrowField& field, std::int64_t position,
                                             flatbuffers::FlatBufferBuilder& builder) {
  const auto name = builder.CreateString(field.name);
  const auto [type_name, type] = build_type(field.values, builder);
  flatbuffers::Offset<wire::DictionaryEncoding> dictionary;
  if (field.codes) dictionary = wire::CreateDictionaryEncoding(builder, position, wire::CreateInt(builder, 32, true));
  const auto children = builder.CreateVector(std::vector<flatbuffers::Offset<wire::Field>>());
  flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<wire::KeyValue>>> metadata;
  if (field.values.type == TypeId::kUuid) {
    const auto pair = wire::CreateKeyValueDirect(builder, kArrowExtensionKey.data(), kArrowUuidExtension.data());
    metadata = builder.CreateVector(&pair, 1);
  }
  return wire::CreateField(builder, name, true, type_name, type, dictionary, children, metadata);
}

}  // namespace

StoredSchema read_schema(const wire::Schema* schema) {
  require(schema != nullptr, "it does not start with a schema");
  if (schema->endianness() != wire::Endianness::Little) {
    throw Error(ErrorCode::kUnsupported, "big-endian data is not supported");
  }
  if (schema->fields() == nullptr || schema->fields()->size() == 0) {
    throw Error(ErrorCode::kUnsupported, "it has no columns");
  }
  Schema names;
  std::size_t name_bytes = 0;
  for (const wire::Field* field : *schema->fields()) {
    const std::string_view name = text_of(field->name());
    name_bytes += name.size();
    if (name_bytes > kMaxNameBytes) {
      throw Error(ErrorCode::kLimitExceeded, "its columns' names have more than {} MiB", kMaxNameBytes >> 20);
    }
    require(is_valid_utf8(name), "a column's name is not valid UTF-8");
    names.push_back({name.empty() ? fmt::format("column{}", names.size()) : std::string(name)});
  }
  make_names_unique(names);
  StoredSchema stored;
  for (const wire::Field* field : *schema->fields()) {
    stored.columns.push_back(read_column(*field, std::move(names[stored.columns.size()].name), stored.arrays));
  }
  return stored;
}

flatbuffers::Offset<wire::Schema> build_schema(std::span<const ArrowField> fields,
                                               flatbuffers::FlatBufferBuilder& builder) {
  std::vector<flatbuffers::Offset<wire::Field>> built;
  for (const ArrowField& field : fields) built.push_back(build_field(field, std::ssize(built), builder));
  return wire::CreateSchema(builder, wire::Endianness::Little, builder.CreateVector(built));
}

}  // namespace tiercel::ipc
