// Addition, subtraction and multiplication of integers and unscaled decimals. The ranges of the operands choose the
// lane, and rows are checked one by one only where those ranges admit an overflow.
#pragma once

#include "functions/arithmetic_kernels.h"
#include "functions/scalar_function.h"

namespace tiercel {

// Nothing if a result could pass 128 bits.
std::optional<IntegerRange> result_range(Arithmetic operation, const IntegerRange& a, const IntegerRange& b);

// Without checks. `range` holds both operands and the results.
Vector compute_within(const IntegerRange& range, Arithmetic operation, Vector a, Vector b, const Call& call);

// The first argument with the second, failing outside the type of the call.
Vector compute_checked(Arithmetic operation, const Call& call);

}  // namespace tiercel
