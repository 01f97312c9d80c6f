#include "functions/typing.h"

#include <algorithm>

#include "common/error.h"
#include "functions/registry.h"

namespace tiercel {
namespace {

// Among the types that an argument could widen to, the cheapest wins.
int target_cost(const Type& type) {
  switch (type.id()) {
    case TypeId::kBigInt:
      return 101;
    case TypeId::kInteger:
      return 102;
    case TypeId::kHugeInt:
      return 103;
    case TypeId::kDouble:
      return 104;
    case TypeId::kDecimal:
      return 105;
    case TypeId::kTimestamp:
      return 120;
    case TypeId::kTimestampTz:
    case TypeId::kTimestampNs:
      return 125;
    case TypeId::kVarchar:
      return 149;
    default:
      return 110;
  }
}

// A date or timestamp widens to one that stands later here.
int moment_rank(const Type& type) {
  constexpr TypeId kOrder[] = {TypeId::kDate,      TypeId::kTimestampS,  TypeId::kTimestampMs,
                               TypeId::kTimestamp, TypeId::kTimestampNs, TypeId::kTimestampTz};
  return static_cast<int>(std::ranges::find(kOrder, type.id()) - kOrder);
}

bool widens_to(const Type& from, const Type& to) {
  if (from == TypeId::kEnum) return to == TypeId::kVarchar;
  if (from == TypeId::kArray) return to == TypeId::kList;
  if (from.is_integer()) return to.is_integer() ? to.range().contains(from.range()) : to.is_numeric();
  if (from.is_numeric()) return to.is_floating() && from != TypeId::kDouble;
  return from == TypeId::kNull || (to.is_timestamp() && moment_rank(from) < moment_rank(to));
}

bool literal_fits(const Operand& operand, const Type& type) {
  return operand.is_integer_literal() && type.is_integer() && type.range().contains(operand.constant->as_integral());
}

// Text that is none of an ENUM's labels meets it as text.
bool takes_literal(const Type& type, const Operand& text) {
  return type != TypeId::kEnum || type.find_label(text.constant->as_string());
}

// Past 38 digits something must give: places, to hold every value, or else the largest values, to stay exact.
Type unify_decimals(const Type& a, const Type& b, bool keep_scale) {
  const int whole = std::max(whole_digits(as_decimal(a)), whole_digits(as_decimal(b)));
  const int scale = std::max(a.scale(), b.scale());
  if (whole + scale <= kMaxDecimalPrecision) return Type::decimal(whole + scale, scale);
  keep_scale = keep_scale || a.is_integer() || b.is_integer();
  return Type::decimal(kMaxDecimalPrecision, keep_scale ? scale : kMaxDecimalPrecision - whole);
}

Type unify_numbers(const Type& a, const Type& b, bool keep_scale) {
  if (a.is_floating() || b.is_floating()) return widens_to(a, b) ? b : a;
  if (!a.is_integer() || !b.is_integer()) return unify_decimals(a, b, keep_scale);
  if (widens_to(a, b)) return b;
  if (widens_to(b, a)) return a;
  for (const TypeId wider : {TypeId::kSmallInt, TypeId::kInteger, TypeId::kBigInt}) {
    if (widens_to(a, wider) && widens_to(b, wider)) return wider;
  }
  return TypeId::kHugeInt;
}

std::optional<Type> unify_pair(const Operand& a, const Operand& b, bool keep_scale);

// Fields meet by name, and those of only one side are kept. With a tuple they meet by position.
std::optional<Type> unify_fields(const Type& a, const Type& b, bool keep_scale) {
  const bool by_position = a.is_tuple() || b.is_tuple();
  if (by_position && a.fields().size() != b.fields().size()) return std::nullopt;
  if (a.is_tuple() && !b.is_tuple()) return unify_fields(b, a, keep_scale);
  Schema fields = a.fields();
  for (std::size_t i = a == TypeId::kUnion ? 1 : 0; i < b.fields().size(); ++i) {
    const Field& field = b.fields()[i];
    const std::optional<std::size_t> position = by_position ? i : a.find_field(field.name);
    if (!position) {
      fields.push_back(field);
    } else if (const std::optional<Type> type = unify_pair({fields[*position].type}, {field.type}, keep_scale)) {
      fields[*position].type = *type;
    } else {
      return std::nullopt;
    }
  }
  return a == TypeId::kUnion ? Type::tagged_union({fields.begin() + 1, fields.end()})
                             : Type::structure(std::move(fields));
}

std::optional<Type> unify_nested(const Type& a, const Type& b, bool keep_scale) {
  if (a.has_fields() && a.id() == b.id()) return unify_fields(a, b, keep_scale);
  if (a == TypeId::kUnion || b == TypeId::kUnion) return a == TypeId::kUnion ? a : b;
  if (!a.has_elements() || !b.has_elements() || (a == TypeId::kMap) != (b == TypeId::kMap)) return std::nullopt;
  const std::optional<Type> element = unify_pair({a.element()}, {b.element()}, keep_scale);
  if (!element) return std::nullopt;
  return a.array_size() == b.array_size() ? a.with_field_types({*element}) : Type::list(*element);
}

std::optional<Type> unify_pair(const Operand& a, const Operand& b, bool keep_scale) {
  if (a.type == b.type || b.type == TypeId::kNull) return a.type;
  if (a.type == TypeId::kNull) return b.type;
  if (a.is_string_literal()) return takes_literal(b.type, a) ? b.type : a.type;
  if (b.is_string_literal()) return takes_literal(a.type, b) ? a.type : b.type;
  if (a.type.is_nested() || b.type.is_nested()) return unify_nested(a.type, b.type, keep_scale);
  if (a.type == TypeId::kEnum && b.type == TypeId::kEnum) return TypeId::kVarchar;
  if (!b.is_literal && literal_fits(a, b.type)) return b.type;
  if (!a.is_literal && literal_fits(b, a.type)) return a.type;
  if (a.type.is_numeric() && b.type.is_numeric()) return unify_numbers(a.type, b.type, keep_scale);
  if (widens_to(a.type, b.type) || (a.type == TypeId::kBoolean && b.type.is_integer())) return b.type;
  if (widens_to(b.type, a.type) || (b.type == TypeId::kBoolean && a.type.is_integer())) return a.type;
  return std::nullopt;
}

std::optional<Type> convert_for_equality(const Type& a, const Type& b) {
  if (a == TypeId::kVarchar || (a == TypeId::kBoolean && b.is_numeric())) return b;
  if (b == TypeId::kVarchar || (b == TypeId::kBoolean && a.is_numeric())) return a;
  return std::nullopt;
}

Type unify_all(std::span<const Operand> operands, bool is_comparison, bool is_equality) {
  if (operands.empty()) return TypeId::kNull;
  Operand result = operands.front();
  for (const Operand& operand : operands.subspan(1)) {
    std::optional<Type> type = unify_pair(result, operand, is_comparison);
    if (!type && is_equality) type = convert_for_equality(result.type, operand.type);
    if (!type) {
      throw Error(ErrorCode::kTypeMismatch, "cannot {} values of type {} and {}", is_comparison ? "compare" : "mix",
                  result.type.name(), operand.type.name())
          .hint("add an explicit cast");
    }
    result = {*type};
  }
  return result.type;
}

}  // namespace

std::optional<int> implicit_cast_cost(const Type& from, const Type& to) {
  if (from.id() == to.id()) return 0;
  // The functions of timestamps are written once, for TIMESTAMP.
  if (from.is_timestamp() && to == TypeId::kTimestamp) return target_cost(to);
  return widens_to(from, to) ? std::optional(target_cost(to)) : std::nullopt;
}

bool is_pattern(const Type& type) {
  return (type == TypeId::kDecimal || type == TypeId::kEnum || type.is_nested()) && type == Type(type.id());
}

std::optional<int> argument_cost(const Operand& argument, const Type& parameter) {
  constexpr int kNullAsNestedCost = 201;  // Above that of a parameter of any type.
  constexpr int kStringLiteralCost = 20;
  constexpr int kIntegerLiteralDiscount = 90;
  if (argument.type.id() == parameter.id()) return 0;
  if (argument.type == TypeId::kNull && parameter.is_nested()) return kNullAsNestedCost;
  if (argument.is_string_literal() && parameter.id() != TypeId::kDecimal && !is_pattern(parameter))
    return kStringLiteralCost;
  if (literal_fits(argument, parameter) || (argument.is_integer_literal() && parameter.is_floating())) {
    return target_cost(parameter) - kIntegerLiteralDiscount;
  }
  return implicit_cast_cost(argument.type, parameter);
}

Type as_decimal(const Type& type) {
  if (type.id() == TypeId::kDecimal) return type;
  int digits = 1;
  for (Int128 rest = type.range().max; rest >= 10; rest /= 10) ++digits;
  return Type::decimal(std::min(digits, kMaxDecimalPrecision), 0);
}

Type timestamp_like(std::span<const Operand> arguments) {
  const auto has_zone = [](const Operand& argument) { return argument.type == TypeId::kTimestampTz; };
  return std::ranges::any_of(arguments, has_zone) ? TypeId::kTimestampTz : TypeId::kTimestamp;
}

Type unify(std::span<const Operand> operands) { return unify_all(operands, false, false); }

Type unify_for_comparison(std::span<const Operand> operands, bool is_equality) {
  return unify_all(operands, true, is_equality);
}

}  // namespace tiercel
