// The SIMD loops of the accumulators. Inputs are flat, have no NULLs, and have at most kBatchRows rows.
#pragma once

#include "types/vector.h"

namespace tiercel {

// Exact, for a lane of up to 64 bits.
Int128 sum_integers(Vector values, std::size_t count);
double sum_doubles(const double* values, std::size_t count);

// The set of the groups, each below 32, as bits.
std::uint32_t groups_present(const RowIndex* groups, std::size_t count);

// Whether sum_few_groups() beats a scalar loop at the current SIMD level, for values in this lane.
bool few_groups_pay_off(std::uint32_t few_groups, Lane lane);
// Sets totals[g] for each bit g of `few_groups`, keeping the sums in registers. Integers come in kInt32 or kInt64. The
// sum of any count / 4 + 1 of them must fit that lane, and the sum of all must fit 64 bits.
void sum_few_groups(const RowIndex* groups, std::uint32_t few_groups, Vector values, std::size_t count,
                    std::int64_t* totals);
void sum_few_groups(const RowIndex* groups, std::uint32_t few_groups, const double* values, std::size_t count,
                    double* totals);

// sums[i] += values[i], where both are in kInt32 or both in kInt64.
void add_elementwise(Vector values, std::size_t count, void* sums);
// out[i] = first + i * step.
void fill_sequence(RowIndex first, RowIndex step, std::size_t count, RowIndex* out);

}  // namespace tiercel
