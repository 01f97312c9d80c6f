#include "functions/integer_arithmetic.h"

#include <algorithm>

#include "functions/row_adapter.h"

namespace tiercel {
namespace {

core::Checked<Int128> apply(Arithmetic operation, Int128 a, Int128 b) {
  if (operation == Arithmetic::kMultiply) return core::multiply(a, b);
  return operation == Arithmetic::kAdd ? core::add(a, b) : core::subtract(a, b);
}

template <typename A, typename B>
Vector compute_in_128_bits(Arithmetic operation, Vector a, Vector b, const Call& call) {
  const A* x = change_lane(a, call.row_count, lane_of<A>(), call.arena).template values<A>();
  const B* y = change_lane(b, call.row_count, lane_of<B>(), call.arena).template values<B>();
  Int128* out = call.arena.allocate<Int128>(call.row_count);
  const std::size_t x_step = a.is_constant() ? 0 : 1;
  const std::size_t y_step = b.is_constant() ? 0 : 1;
  const auto loop = [&](auto compute) {
    for (std::size_t row = 0; row < call.row_count; ++row, x += x_step, y += y_step) out[row] = compute(*x, *y);
  };
  if (operation == Arithmetic::kAdd) loop([](Int128 p, Int128 q) { return p + q; });
  if (operation == Arithmetic::kSubtract) loop([](Int128 p, Int128 q) { return p - q; });
  if (operation == Arithmetic::kMultiply) loop([](Int128 p, Int128 q) { return p * q; });
  return flat_vector(out);
}

// A range that holds the operands and the results, if no result can overflow.
std::optional<IntegerRange> safe_range(Arithmetic operation, const IntegerRange& a, const IntegerRange& b,
                                       const CallSite& site) {
  const std::optional<IntegerRange> results = result_range(operation, a, b);
  if (!results || (site.can_fail && !site.type.range().contains(*results))) return std::nullopt;
  return results->unite(a).unite(b);
}

}  // namespace

std::optional<IntegerRange> result_range(Arithmetic operation, const IntegerRange& a, const IntegerRange& b) {
  IntegerRange range = {kInt128Max, kInt128Min};
  for (const Int128 x : {a.min, a.max}) {
    for (const Int128 y : {b.min, b.max}) {
      const core::Checked<Int128> corner = apply(operation, x, y);
      if (!corner.ok()) return std::nullopt;
      range = range.unite({corner.value, corner.value});
    }
  }
  return range;
}

Vector compute_within(const IntegerRange& range, Arithmetic operation, Vector a, Vector b, const Call& call) {
  const Lane lane = std::max(lane_for(range), operation == Arithmetic::kMultiply ? Lane::kInt16 : Lane::kInt8);
  if (lane == Lane::kInt128) {
    if (a.lane != lane && b.lane != lane) return compute_in_128_bits<std::int64_t, std::int64_t>(operation, a, b, call);
    return compute_in_128_bits<Int128, Int128>(operation, a, b, call);
  }
  if (a.lane > lane) a = change_lane(a, call.row_count, lane, call.arena);
  if (b.lane > lane) b = change_lane(b, call.row_count, lane, call.arena);
  return compute_arithmetic(operation, a, b, lane, call.row_count, call.arena);
}

Vector compute_checked(Arithmetic operation, const Call& call) {
  if (call.site.use_fast_paths) {
    std::optional<IntegerRange> range =
        safe_range(operation, bound_argument(call, 0), bound_argument(call, 1), call.site);
    // Measuring a batch costs far less than checking it, or than computing in 128 bits.
    if (!range || lane_for(*range) == Lane::kInt128) {
      range = safe_range(operation, measure_argument(call, 0), measure_argument(call, 1), call.site);
    }
    if (range) return compute_within(*range, operation, call.arguments[0], call.arguments[1], call);
  }
  return map_rows<Int128, Int128>(call, [operation, limits = call.site.type.range()](Int128 a, Int128 b) {
    return core::within(apply(operation, a, b), limits.min, limits.max);
  });
}

}  // namespace tiercel
