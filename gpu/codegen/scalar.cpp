#include "gpu/codegen/scalar.h"

#include <algorithm>

namespace tiercel::gpu {
namespace {

// Sharing a lane with one of these is not enough: another type may compare, add or cast in its own way.
constexpr TypeId kDeviceTypes[] = {
    TypeId::kNull,       TypeId::kBoolean,     TypeId::kTinyInt,     TypeId::kSmallInt,  TypeId::kInteger,
    TypeId::kBigInt,     TypeId::kHugeInt,     TypeId::kUTinyInt,    TypeId::kUSmallInt, TypeId::kUInteger,
    TypeId::kUBigInt,    TypeId::kDecimal,     TypeId::kDate,        TypeId::kTimestamp, TypeId::kTimestampTz,
    TypeId::kTimestampS, TypeId::kTimestampMs, TypeId::kTimestampNs, TypeId::kTime,      TypeId::kUuid,
    TypeId::kEnum,       TypeId::kFloat,       TypeId::kDouble,      TypeId::kVarchar,   TypeId::kBlob};

}  // namespace

std::string Scalar::is_true() const { return both(valid, fmt::format("({} != 0)", value)); }

std::string Scalar::or_zero() const {
  return nullable() ? fmt::format("({} ? {} : {}{{}})", valid, value, type_name(form)) : value;
}

Form form_of(const IntegerRange& range) { return form_of(ColumnLayout{lane_for(range)}); }

Form form_of(const ColumnLayout& layout) {
  if (layout.dictionary != nullptr) return Form::kCode;
  if (layout.lane <= Lane::kInt32) return Form::kInt32;
  if (is_integer_lane(layout.lane)) return layout.lane == Lane::kInt64 ? Form::kInt64 : Form::kInt128;
  if (layout.lane == Lane::kString) return Form::kText;
  TIERCEL_CHECK(layout.lane == Lane::kFloat32 || layout.lane == Lane::kFloat64);
  return layout.lane == Lane::kFloat32 ? Form::kFloat : Form::kDouble;
}

Form form_of(const Type& type, const ValueFacts& facts) {
  if (std::ranges::count(kDeviceTypes, type.id()) == 0) throw NotOnDevice(type.name());
  if (type.collation() != Collation{}) throw NotOnDevice("text with a collation");
  return form_of(layout_of(type, facts));
}

std::string_view type_name(Form form) {
  constexpr std::string_view kNames[] = {"Int32", "Int64", "Int128", "float", "double", "TextView", "Int32"};
  return kNames[static_cast<std::size_t>(form)];
}

std::string_view type_name(Lane lane) {
  if (lane <= Lane::kInt16) return lane == Lane::kInt8 ? "Int8" : "Int16";
  return type_name(form_of(ColumnLayout{lane}));
}

std::string cast_to(Form form, std::string_view value) { return fmt::format("{}({})", type_name(form), value); }

std::string both(std::string_view a, std::string_view b) {
  if (a == "true" || b == "true") return std::string(a == "true" ? b : a);
  return fmt::format("bool({} & {})", a, b);
}

Scalar null_scalar(Form form, const Dictionary* dictionary) {
  return {form, fmt::format("{}{{}}", type_name(form)), "false", dictionary};
}

}  // namespace tiercel::gpu
