#include "execution/scan/filter_translation.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/system.h"
#include "functions/scalar_function.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

using Translation = std::optional<TranslatedFilter>;
using Values = std::vector<const Value*>;

constexpr IntegerRange kNoIntegers = {1, 0};
// A larger bitmap takes longer to clear than a small scan takes.
constexpr std::size_t kMaxBitmapBits = std::size_t{1} << 20;

bool is_exact_number(const Type& type) { return type.is_integer() || type.id() == TypeId::kDecimal; }

// The column under casts that only multiply its integers by a constant, and that constant. No such cast can fail, or
// the condition would not be translated.
struct ScaledColumn {
  Type type;
  Int128 factor = 1;
};

std::optional<ScaledColumn> operand_of(const Expression& expression) {
  const Expression* node = &expression;
  for (; node->kind == ExpressionKind::kCast; node = node->arguments[0].get()) {
    const Type& from = node->arguments[0]->type;
    const bool rescales = is_exact_number(from) && is_exact_number(node->type) && node->type.scale() >= from.scale();
    if (!rescales && !(from.id() == TypeId::kFloat && node->type.id() == TypeId::kDouble)) return std::nullopt;
  }
  if (node->kind != ExpressionKind::kColumn) return std::nullopt;
  return ScaledColumn{node->type, core::power_of_ten(expression.type.scale() - node->type.scale())};
}

const Value* constant_of(const Expression& expression) {
  return expression.kind == ExpressionKind::kConstant && !expression.value.is_null() ? &expression.value : nullptr;
}

IntegerRange compare_integers(Comparison comparison, Int128 constant, Int128 factor) {
  const Int128 floor = constant / factor - (constant % factor < 0 ? 1 : 0);
  const Int128 ceiling = constant / factor + (constant % factor > 0 ? 1 : 0);
  switch (comparison) {
    case Comparison::kLess:
      return ceiling == kInt128Min ? kNoIntegers : IntegerRange{kInt128Min, ceiling - 1};
    case Comparison::kLessEqual:
      return {kInt128Min, floor};
    case Comparison::kGreater:
      return floor == kInt128Max ? kNoIntegers : IntegerRange{floor + 1, kInt128Max};
    case Comparison::kGreaterEqual:
      return {ceiling, kInt128Max};
    default:
      return {ceiling, floor};
  }
}

FloatRange compare_floats(Comparison comparison, double constant) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr FloatRange kNoFloats = {1, 0};
  switch (comparison) {
    case Comparison::kLess:
      if (constant == -kInfinity) return kNoFloats;
      return {-kInfinity, std::isnan(constant) ? kInfinity : std::nextafter(constant, -kInfinity)};
    case Comparison::kLessEqual:
      return {-kInfinity, constant};
    case Comparison::kGreater:
      if (std::isnan(constant)) return kNoFloats;
      return {constant == kInfinity ? kNan : std::nextafter(constant, kInfinity), kNan};
    case Comparison::kGreaterEqual:
      return {constant, kNan};
    default:
      return {constant, constant};
  }
}

// The string that follows another is that one with a zero byte.
TextRange compare_text(Comparison comparison, const std::string& constant) {
  switch (comparison) {
    case Comparison::kLess:
      return {"", constant};
    case Comparison::kLessEqual:
      return {"", constant + '\0'};
    case Comparison::kGreater:
      return {constant + '\0', std::nullopt};
    default:
      return {constant, std::nullopt};
  }
}

TextSet text_set(const Values& values, bool negated) {
  TextSet set = {{}, negated};
  for (const Value* value : values) set.values.push_back(value->as_string());
  std::ranges::sort(set.values);
  set.values.erase(std::unique(set.values.begin(), set.values.end()), set.values.end());
  return set;
}

class Translator {
 public:
  Translator(const IntegerRange& bounds, Arena& arena) : bounds_(bounds), arena_(arena) {}

  Translation translate(const Expression& condition, bool negated) {
    check_stack_space();
    switch (condition.kind) {
      case ExpressionKind::kNot:
        return translate(*condition.arguments[0], !negated);
      case ExpressionKind::kColumn:
        return TranslatedFilter{negated ? IntegerRange{0, 0} : IntegerRange{1, 1}};
      case ExpressionKind::kIsNull:
        return operand_of(*condition.arguments[0]) ? Translation(TranslatedFilter{IsNull{negated}}) : std::nullopt;
      case ExpressionKind::kCompare:
        return translate_comparison(condition, negated ? negate(condition.comparison) : condition.comparison);
      case ExpressionKind::kIn:
        return translate_list(condition, negated);
      default:
        return condition.kind == ExpressionKind::kCall ? translate_match(condition, negated) : std::nullopt;
    }
  }

 private:
  Translation translate_comparison(const Expression& condition, Comparison comparison) {
    const bool mirrored = condition.arguments[0]->kind == ExpressionKind::kConstant;
    const std::optional<ScaledColumn> operand = operand_of(*condition.arguments[mirrored ? 1 : 0]);
    const Value* constant = constant_of(*condition.arguments[mirrored ? 0 : 1]);
    if (!operand || constant == nullptr || comparison == Comparison::kDistinct) return std::nullopt;
    if (mirrored) comparison = mirror(comparison);
    if (comparison == Comparison::kNotDistinct) comparison = Comparison::kEqual;

    if (comparison == Comparison::kNotEqual || (comparison == Comparison::kEqual && operand->type.is_string())) {
      return translate_set(*operand, {constant}, comparison == Comparison::kNotEqual);
    }
    if (operand->type.is_integral()) return {{compare_integers(comparison, constant->as_integral(), operand->factor)}};
    if (operand->type.is_floating()) return {{compare_floats(comparison, constant->as_floating())}};
    if (operand->type.is_string()) return {{compare_text(comparison, constant->as_string())}};
    return std::nullopt;
  }

  Translation translate_list(const Expression& condition, bool negated) {
    const std::optional<ScaledColumn> operand = operand_of(*condition.arguments[0]);
    Values values;
    for (std::size_t i = 1; i < condition.arguments.size(); ++i) values.push_back(constant_of(*condition.arguments[i]));
    if (!operand || std::ranges::count(values, nullptr) != 0) return std::nullopt;
    return translate_set(*operand, values, negated);
  }

  Translation translate_set(const ScaledColumn& operand, const Values& values, bool negated) {
    if (operand.type.is_string()) return {{text_set(values, negated)}};
    if (!operand.type.is_integral()) return std::nullopt;
    std::vector<Int128> keys;
    IntegerRange range = negated ? bounds_ : IntegerRange{kInt128Max, kInt128Min};
    for (const Value* value : values) {
      const IntegerRange key = compare_integers(Comparison::kEqual, value->as_integral(), operand.factor);
      if (key.intersect(bounds_).empty()) continue;
      keys.push_back(key.min);
      range = range.unite(key);
    }
    if (keys.empty()) return {{range}};
    if (range.span() >= kMaxBitmapBits) return negated ? std::nullopt : Translation({range, false});

    const auto bit_count = static_cast<std::size_t>(range.span()) + 1;
    auto* words = arena_.allocate_zeroed<std::uint64_t>(mask_words(bit_count));
    if (negated) fill_mask(words, bit_count);
    for (const Int128 key : keys) (negated ? clear_bit : set_bit)(words, static_cast<std::size_t>(key - range.min));
    return {{KeyBitmap{range, words}}};
  }

  // LIKE, starts_with() and their kin.
  static Translation translate_match(const Expression& condition, bool negated) {
    const ScalarFunction& function = *condition.function;
    if (function.as_filter == nullptr || !operand_of(*condition.arguments[0])) return std::nullopt;
    CallSite site = {.function = &function, .type = condition.type};
    for (const ExprPtr& argument : condition.arguments) {
      site.arguments.push_back({.type = argument->type, .constant = constant_of(*argument)});
    }
    std::optional<ColumnFilter> filter = function.as_filter(site);
    auto* match = filter ? std::get_if<TextMatch>(&*filter) : nullptr;
    if (match == nullptr) return std::nullopt;
    match->negated = match->negated != negated;
    return {{std::move(*filter)}};
  }

  IntegerRange bounds_;
  Arena& arena_;
};

template <typename Range, typename Narrow>
bool narrow_if_both(ColumnFilter& filter, const ColumnFilter& other, const Narrow& narrow) {
  if (!std::holds_alternative<Range>(filter) || !std::holds_alternative<Range>(other)) return false;
  narrow(std::get<Range>(filter), std::get<Range>(other));
  return true;
}

}  // namespace

std::optional<TranslatedFilter> translate_filter(const Expression& condition, const IntegerRange& bounds,
                                                 Arena& arena) {
  return Translator(bounds, arena).translate(condition, false);
}

std::optional<std::vector<Value>> listed_values(const Expression& condition) {
  const bool is_equality =
      condition.kind == ExpressionKind::kCompare &&
      (condition.comparison == Comparison::kEqual || condition.comparison == Comparison::kNotDistinct);
  if (!is_equality && condition.kind != ExpressionKind::kIn) return std::nullopt;
  const std::size_t tested = is_equality && condition.arguments[0]->kind == ExpressionKind::kConstant ? 1 : 0;
  const std::optional<ScaledColumn> operand = operand_of(*condition.arguments[tested]);
  if (!operand) return std::nullopt;
  std::vector<Value> values;
  for (std::size_t i = 0; i < condition.arguments.size(); ++i) {
    if (i == tested) continue;
    const Value* constant = constant_of(*condition.arguments[i]);
    if (constant == nullptr) return std::nullopt;
    if (operand->type.is_integral()) {
      const IntegerRange key = compare_integers(Comparison::kEqual, constant->as_integral(), operand->factor);
      if (!key.intersect(operand->type.range()).empty()) values.push_back(Value::integral(operand->type, key.min));
    } else {
      values.push_back(operand->type.is_floating() ? Value::floating(operand->type, constant->as_floating())
                                                   : *constant);
    }
  }
  return values;
}

bool try_merge_ranges(ColumnFilter& filter, const ColumnFilter& other) {
  const auto narrow_integers = [](IntegerRange& a, const IntegerRange& b) { a = a.intersect(b); };
  const auto narrow_floats = [](FloatRange& a, const FloatRange& b) {
    a = {std::max(a.min, b.min, float_less), std::min(a.max, b.max, float_less)};
  };
  const auto narrow_text = [](TextRange& a, const TextRange& b) {
    a.min = std::max(a.min, b.min);
    if (b.limit && (!a.limit || *b.limit < *a.limit)) a.limit = b.limit;
  };
  return narrow_if_both<IntegerRange>(filter, other, narrow_integers) ||
         narrow_if_both<FloatRange>(filter, other, narrow_floats) ||
         narrow_if_both<TextRange>(filter, other, narrow_text);
}

}  // namespace tiercel
