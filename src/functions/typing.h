// The rules by which values of different types meet: literals adapt, and other operands widen.
#pragma once

#include <optional>
#include <span>

#include "types/value.h"

namespace tiercel {

// What typing knows of an expression.
struct Operand {
  Type type;
  const Value* constant = nullptr;  // Null if the value depends on the row, or is yet to be computed.
  bool is_literal = false;
  std::string_view name = {};  // Of a named argument.

  bool is_string_literal() const { return is_literal && type == TypeId::kVarchar; }
  bool is_integer_literal() const { return is_literal && type.is_integer() && !constant->is_null(); }
};

// A bare TypeId::kDecimal, kEnum or nested id, which in a signature stands for any type of that kind.
bool is_pattern(const Type& type);

// implicit_cast_cost(), with literals: a string converts to anything, and an integer to any integer type that holds it.
std::optional<int> argument_cost(const Operand& argument, const Type& parameter);

// The decimal that an integer type converts to. A decimal gives itself.
Type as_decimal(const Type& type);
// The digits of a decimal before the point.
inline int whole_digits(const Type& decimal) { return decimal.precision() - decimal.scale(); }

// For a function of timestamps that gives one: TIMESTAMPTZ if any argument has that type.
Type timestamp_like(std::span<const Operand> arguments);

// The type that holds all of the operands, which meet from left to right. Throws kTypeMismatch if there is none.
Type unify(std::span<const Operand> operands);
// The type in which they are compared, which drops no decimal places. Equality may also convert text and booleans.
Type unify_for_comparison(std::span<const Operand> operands, bool is_equality);

}  // namespace tiercel
