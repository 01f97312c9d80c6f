// SIMD arithmetic that cannot fail. Operands are flat or constant, results are flat, and validity is left to the
// caller.
#pragma once

#include "types/core/date_part.h"
#include "types/vector.h"

namespace tiercel {

enum class Arithmetic : std::uint8_t { kAdd, kSubtract, kMultiply, kDivide };

inline Int128 constant_integer(const Vector& constant) {
  return dispatch_integer_lane(constant.lane, [&]<typename T>(T) { return Int128{*constant.values<T>()}; });
}

// Computes in `lane`, wrapping around. Narrower integer operands widen as they load, and none is wider than `lane`.
// Integers do not divide, and do not multiply in kInt8.
Vector compute_arithmetic(Arithmetic operation, Vector a, Vector b, Lane lane, std::size_t row_count, Arena& arena);

// For a flat kInt32 dividend and a divisor other than 0 and -1.
Vector divide_by_constant(Vector dividend, std::int32_t divisor, bool wants_remainder, std::size_t row_count,
                          Arena& arena);

// value / divisor, for flat integers of up to 64 bits.
Vector integers_to_doubles(Vector integers, double divisor, std::size_t row_count, Arena& arena);

// The year, quarter, month or day of flat kInt32 days between core::kFirstNearDay and core::kLastNearDay.
Vector extract_from_near_days(core::DatePart part, Vector days, std::size_t row_count, Arena& arena);

}  // namespace tiercel
