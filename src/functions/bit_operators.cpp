// & | xor ~ << >>, on integers in two's complement.
#include "functions/families.h"
#include "functions/row_adapter.h"

namespace tiercel {
namespace {

std::vector<ScalarFunction> for_integers(const ScalarFunction& overload) {
  std::vector<ScalarFunction> overloads;
  add_for_types(overloads, kIntegerTypes, overload);
  return overloads;
}

// Extending the sign commutes with these operations, so any lane that holds both operands will do.
template <typename Operation>
Vector combine_bits(const Call& call) {
  if (call.arguments[0].lane == Lane::kInt128 || call.arguments[1].lane == Lane::kInt128) {
    return map_rows<Int128, Int128>(call, Operation{});
  }
  return map_rows<std::int64_t, std::int64_t>(call, Operation{});
}

template <typename Operation>
ScalarFunction bitwise(Operation, void (*analyze)(CallSite&) = nullptr) {
  return {.parameters = {kAnyType, kAnyType}, .kernel = combine_bits<Operation>, .analyze = analyze};
}

void analyze_and(CallSite& site) {
  for (const Analysis& operand : site.arguments) {
    if (operand.facts.range.min >= 0) site.facts.range = site.facts.range.intersect({0, operand.facts.range.max});
  }
}

Vector invert(const Call& call) {
  const IntegerRange limits = call.site.type.range();
  return map_rows<Int128>(call, [all_ones = limits.min + limits.max](Int128 x) { return all_ones - x; });
}

Vector shift_left(const Call& call) {
  return map_rows<Int128, Int128>(call, [limits = call.site.type.range()](Int128 x, Int128 bits) {
    return core::within(core::shift_left(x, bits), limits.min, limits.max);
  });
}

int count_bits(UInt128 bits) {
  return std::popcount(static_cast<std::uint64_t>(bits)) + std::popcount(static_cast<std::uint64_t>(bits >> 64));
}

Vector count_set_bits_of(const Call& call) {
  return map_rows<Int128>(call, [all_ones = call.site.arguments[0].type.range().span()](Int128 x) {
    return count_bits(static_cast<UInt128>(x) & all_ones);
  });
}

Vector shift_right(const Call& call) {
  const int width = count_bits(call.site.type.range().span());
  return map_rows<Int128, Int128>(call, [width](Int128 x, Int128 bits) { return core::shift_right(x, bits, width); });
}

}  // namespace

void register_bit_operators(FunctionRegistry& registry) {
  registry.add_scalar({.name = "&", .parameters = "x, y", .doc = "The bits set in both.", .example = {"12 & 10", "8"}},
                      for_integers(bitwise([](auto x, auto y) { return x & y; }, analyze_and)));
  registry.add_scalar(
      {.name = "|", .parameters = "x, y", .doc = "The bits set in either.", .example = {"12 | 10", "14"}},
      for_integers(bitwise([](auto x, auto y) { return x | y; })));
  registry.add_scalar(
      {.name = "xor", .parameters = "x, y", .doc = "The bits set in exactly one.", .example = {"xor(12, 10)", "6"}},
      for_integers(bitwise([](auto x, auto y) { return x ^ y; })));
  registry.add_scalar(
      {.name = "bit_count", .parameters = "x", .doc = "How many bits are set.", .example = {"bit_count(7)", "3"}},
      for_integers({.parameters = {kAnyType},
                    .result = TypeId::kTinyInt,
                    .kernel = count_set_bits_of,
                    .bind = [](Binding& binding) {
                      if (binding.parameters[0] == TypeId::kHugeInt) binding.result = TypeId::kSmallInt;
                    }}));
  registry.add_scalar({.name = "~", .parameters = "x", .doc = "Every bit inverted.", .example = {"~5", "-6"}},
                      for_integers({.parameters = {kAnyType}, .kernel = invert}));
  registry.add_scalar(
      {.name = "<<",
       .parameters = "x, bits",
       .doc = "x shifted left. Fails if an operand is negative or the result does not fit.",
       .example = {"3 << 4", "48"}},
      for_integers({.parameters = {kAnyType, kAnyType}, .kernel = shift_left, .core = "shift_left", .can_fail = true}));
  registry.add_scalar(
      {.name = ">>",
       .parameters = "x, bits",
       .doc = "x shifted right, keeping its sign; 0 if bits is negative or reaches the width of the type.",
       .example = {"48 >> 4", "3"}},
      for_integers({.parameters = {kAnyType, kAnyType}, .kernel = shift_right, .core = "shift_right"}));
}

}  // namespace tiercel
