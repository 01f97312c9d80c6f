// Comparisons with constants get the form that scans can test on stored bytes: a bare column on the left.
//
//   5 < x                      =>  x > 5
//   CAST(x AS wider) <= 2.5    =>  x <= 2
#include <limits>

#include "optimizer/support/expressions.h"
#include "optimizer/support/simplifier.h"

namespace tiercel {
namespace {

bool is_exact_number(const Type& type) { return type.is_integer() || type.id() == TypeId::kDecimal; }

// If the expression is a cast that only multiplies the stored number, the factor.
std::optional<Int128> cast_factor(const ExprPtr& cast, const ColumnTable& columns) {
  if (cast->kind != ExpressionKind::kCast) return std::nullopt;
  const Type& from = cast->arguments[0]->type;
  const Type& to = cast->type;
  if (from.id() == TypeId::kDate && to.id() == TypeId::kTimestamp) return core::kMicrosPerDay;
  if (!is_exact_number(from) || !is_exact_number(to) || to.scale() < from.scale()) return std::nullopt;
  if (can_fail(*cast, columns)) return std::nullopt;
  return core::power_of_ten(to.scale() - from.scale());
}

struct Quotient {
  Int128 floor;
  bool exact;
};

// The constant in the units of `type`, or nothing if that lies outside the type.
std::optional<Quotient> divide(const ExprPtr& constant, Int128 factor, const Type& type) {
  if (!is_constant(constant) || constant->value.is_null()) return std::nullopt;
  const Int128 value = constant->value.as_integral();
  constexpr Int128 kInfiniteTime = std::numeric_limits<std::int64_t>::max();
  if (type.id() == TypeId::kDate && (value >= kInfiniteTime || value <= -kInfiniteTime)) return std::nullopt;
  const Int128 remainder = value % factor;
  const Quotient quotient{value / factor - (remainder < 0 ? 1 : 0), remainder == 0};
  return type.range().contains(quotient.floor) ? std::optional(quotient) : std::nullopt;
}

ExprPtr remove_cast(const ExprPtr& node, const ColumnTable& columns) {
  const std::optional<Int128> factor = cast_factor(node->arguments[0], columns);
  if (!factor) return node;
  const ExprPtr& operand = node->arguments[0]->arguments[0];
  const std::optional<Quotient> bound = divide(node->arguments[1], *factor, operand->type);
  if (!bound) return node;
  Comparison comparison = node->comparison;
  if (!bound->exact) {
    if (comparison == Comparison::kLess || comparison == Comparison::kLessEqual) {
      comparison = Comparison::kLessEqual;
    } else if (comparison == Comparison::kGreater || comparison == Comparison::kGreaterEqual) {
      comparison = Comparison::kGreater;
    } else {
      return node;
    }
  }
  return make_compare(comparison, operand, make_constant(Value::integral(operand->type, bound->floor)));
}

}  // namespace

ExprPtr simplify_comparison(const ExprPtr& comparison, const ColumnTable& columns) {
  const ExprList& sides = comparison->arguments;
  if (!is_constant(sides[0])) return is_constant(sides[1]) ? remove_cast(comparison, columns) : comparison;
  return remove_cast(make_compare(mirror(comparison->comparison), sides[1], sides[0]), columns);
}

ExprPtr simplify_in(const ExprPtr& in, const ColumnTable& columns) {
  const ExprList& arguments = in->arguments;
  if (arguments.size() == 2) {
    return simplify_comparison(make_compare(Comparison::kEqual, arguments[0], arguments[1]), columns);
  }
  const std::optional<Int128> factor = cast_factor(arguments[0], columns);
  if (!factor) return in;
  const ExprPtr& needle = arguments[0]->arguments[0];
  ExprList list;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::optional<Quotient> item = divide(arguments[i], *factor, needle->type);
    if (!item || !item->exact) return in;
    list.push_back(make_constant(Value::integral(needle->type, item->floor)));
  }
  return make_in(needle, std::move(list));
}

}  // namespace tiercel
