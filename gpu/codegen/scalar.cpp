#include "gpu/codegen/scalar.h"

namespace tiercel::gpu {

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
  if (!type.is_integral() && !type.is_floating() && !type.is_string()) throw NotOnDevice(type.name());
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
