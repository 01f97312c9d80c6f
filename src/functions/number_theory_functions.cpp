// Divisors, factorials and their kin.
#include <cmath>

#include "functions/families.h"
#include "functions/row_adapter.h"

namespace tiercel {
namespace {

using enum TypeId;
using core::Checked;

UInt128 common_divisor(Int128 x, Int128 y) {
  UInt128 a = core::magnitude(x);
  for (UInt128 b = core::magnitude(y); b != 0;) a = std::exchange(b, a % b);
  return a;
}

Checked<Int128> gcd(Int128 x, Int128 y) {
  const UInt128 divisor = common_divisor(x, y);
  return divisor <= kInt128Max ? Checked<Int128>{static_cast<Int128>(divisor)} : core::failure<Int128>();
}

Checked<Int128> lcm(Int128 x, Int128 y) {
  if (x == 0 || y == 0) return {0};
  Checked<Int128> result = gcd(x, y);
  if (result.ok()) result = core::multiply(x / result.value, y);
  return result.ok() && result.value < 0 ? core::subtract(0, result.value) : result;
}

template <Checked<Int128> (*kCompute)(Int128, Int128)>
std::vector<ScalarFunction> of_two_integers() {
  constexpr TypeId kTypes[] = {kBigInt, kHugeInt};
  std::vector<ScalarFunction> overloads;
  add_for_types(overloads, kTypes,
                {.parameters = {kAnyType, kAnyType},
                 .kernel =
                     [](const Call& call) {
                       return map_rows<Int128, Int128>(call, [limits = call.site.type.range()](Int128 x, Int128 y) {
                         return core::within(kCompute(x, y), limits.min, limits.max);
                       });
                     },
                 .can_fail = true});
  return overloads;
}

Checked<Int128> factorial(std::int32_t n) {
  Checked<Int128> product = n < 0 ? core::failure<Int128>(core::Status::kInvalid) : Checked<Int128>{1};
  for (std::int32_t factor = 2; factor <= n && product.ok(); ++factor) product = core::multiply(product.value, factor);
  return product;
}

Checked<Int128> binomial(std::int32_t n, std::int32_t k) {
  if (n < 0 || k < 0) return core::failure<Int128>(core::Status::kInvalid);
  Checked<Int128> ways = {k <= n ? 1 : 0};
  for (std::int32_t taken = 1; taken <= std::min(k, n - k) && ways.ok(); ++taken) {
    // Dividing first keeps a result that fits from overflowing on the way.
    const auto shared = static_cast<Int128>(common_divisor(ways.value, taken));
    ways = core::multiply(ways.value / shared, (n - taken + 1) / (taken / shared));
  }
  return ways;
}

}  // namespace

void register_number_theory_functions(FunctionRegistry& registry) {
  registry.add_scalar(
      {"gcd", {"greatest_common_divisor"}, "x, y", "The greatest common divisor.", {"gcd(12, 18)", "6"}},
      of_two_integers<gcd>());
  registry.add_scalar({"lcm", {"least_common_multiple"}, "x, y", "The least common multiple.", {"lcm(12, 18)", "36"}},
                      of_two_integers<lcm>());
  registry.add_scalar({"factorial", {}, "n", "`n!`: the product of 1 to n.", {"factorial(5)", "120"}},
                      {{.parameters = {kInteger},
                        .result = kHugeInt,
                        .kernel = per_row([](std::int32_t n) { return factorial(n); }),
                        .can_fail = true}});
  registry.add_scalar({"binom", {}, "n, k", "The number of ways to choose k of n.", {"binom(5, 2)", "10"}},
                      {{.parameters = {kInteger, kInteger},
                        .result = kHugeInt,
                        .kernel = per_row([](std::int32_t n, std::int32_t k) { return binomial(n, k); }),
                        .can_fail = true}});
  registry.add_scalar({"gamma", {}, "x", "The gamma function, which is (x - 1)! for a whole x.", {"gamma(5)", "24.0"}},
                      {{{kDouble}, kDouble, per_row([](double x) { return std::tgamma(x); })}});
  registry.add_scalar({"lgamma", {}, "x", "The logarithm of its magnitude.", {"lgamma(2)", "0.0"}},
                      {{{kDouble}, kDouble, per_row([](double x) {
                          int sign = 0;  // std::lgamma would write it to a global.
                          return lgamma_r(x, &sign);
                        })}});
}

}  // namespace tiercel
