#include "functions/aggregate/reduce_kernels.h"

#include "common/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "functions/aggregate/reduce_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <typename Sum, typename T>
Sum sum_in(const T* values, std::size_t count) {
  Sum sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += values[i];
  return sum;
}

// The halves are summed apart, so that neither sum can overflow.
Int128 sum_halves(const std::int64_t* values, std::size_t count) {
  std::int64_t high = 0;
  std::int64_t low = 0;
  for (std::size_t i = 0; i < count; ++i) {
    high += static_cast<std::int64_t>((static_cast<std::uint64_t>(values[i]) ^ std::uint64_t{1} << 63) >> 32);
    low += values[i] & 0xffffffff;
  }
  const Int128 bias = static_cast<Int128>(count) << 31;
  return (high - bias) * (Int128{1} << 32) + low;
}

Int128 sum_lane(Vector values, std::size_t count) {
  switch (values.lane) {
    case Lane::kInt8:
      return sum_in<std::int32_t>(values.values<std::int8_t>(), count);
    case Lane::kInt16:
      return sum_in<std::int32_t>(values.values<std::int16_t>(), count);
    case Lane::kInt32:
      return sum_in<std::int64_t>(values.values<std::int32_t>(), count);
    default:
      return sum_halves(values.values<std::int64_t>(), count);
  }
}

template <typename Total, typename D>
HWY_INLINE Total sum_of_lanes(D d, hn::Vec<D> sums) {
  HWY_ALIGN hn::TFromD<D> lanes[hn::MaxLanes(d)];
  hn::Store(sums, d, lanes);
  return sum_in<Total>(lanes, hn::Lanes(d));
}

double sum_double_lanes(const double* values, std::size_t count) {
  const hn::ScalableTag<double> d;
  const std::size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  std::size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = hn::Add(even, hn::LoadU(d, values + i));
    odd = hn::Add(odd, hn::LoadU(d, values + i + lanes));
  }
  return sum_of_lanes<double>(d, hn::Add(even, odd)) + sum_in<double>(values + i, count - i);
}

std::uint32_t unite_group_bits(const RowIndex* groups, std::size_t count) {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < count; ++i) bits |= std::uint32_t{1} << groups[i];
  return bits;
}

template <typename D>
HWY_INLINE auto load_groups(D d, const RowIndex* groups) {
  if constexpr (sizeof(hn::TFromD<D>) == sizeof(RowIndex)) {
    return hn::LoadU(d, groups);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<RowIndex, D>(), groups));
  }
}

// One pass over the rows for the lowest kWidth groups of `remaining`, which it takes out of there.
template <std::size_t kWidth, typename T, typename Total>
void sum_some_groups(const RowIndex* groups, std::uint32_t& remaining, const T* values, std::size_t count,
                     Total* totals) {
  const hn::ScalableTag<T> d;
  const hn::RebindToUnsigned<decltype(d)> d_group;
  const std::size_t lanes = hn::Lanes(d);
  RowIndex wanted[kWidth];
  hn::Vec<decltype(d)> sums[kWidth];
  for (std::size_t k = 0; k < kWidth; ++k, remaining &= remaining - 1) {
    wanted[k] = static_cast<RowIndex>(std::countr_zero(remaining));
    sums[k] = hn::Zero(d);
  }
  for (std::size_t i = 0; i < count; i += lanes) {
    const auto row_groups = load_groups(d_group, groups + i);
    auto row_values = hn::LoadU(d, values + i);
    if (count - i < lanes) [[unlikely]] {
      row_values = hn::IfThenElseZero(hn::FirstN(d, count - i), row_values);
    }
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kWidth; ++k) {
      const auto matches = hn::RebindMask(d, hn::Eq(row_groups, hn::Set(d_group, wanted[k])));
#if HWY_TARGET == HWY_AVX3
      sums[k] = hn::IfThenElse(matches, hn::Add(sums[k], row_values), sums[k]);
#else
      sums[k] = hn::Add(sums[k], hn::IfThenElseZero(matches, row_values));
#endif
    }
  }
#pragma GCC unroll 8
  for (std::size_t k = 0; k < kWidth; ++k) totals[wanted[k]] = sum_of_lanes<Total>(d, sums[k]);
}

template <typename T, typename Total>
void sum_each_group(const RowIndex* groups, std::uint32_t remaining, const T* values, std::size_t count,
                    Total* totals) {
  while (std::popcount(remaining) >= 8) sum_some_groups<8>(groups, remaining, values, count, totals);
  if (std::popcount(remaining) >= 4) sum_some_groups<4>(groups, remaining, values, count, totals);
  if (std::popcount(remaining) >= 2) sum_some_groups<2>(groups, remaining, values, count, totals);
  if (remaining != 0) sum_some_groups<1>(groups, remaining, values, count, totals);
}

void sum_integer_groups(const RowIndex* groups, std::uint32_t few_groups, Vector values, std::size_t count,
                        std::int64_t* totals) {
  if (values.lane == Lane::kInt64) {
    sum_each_group(groups, few_groups, values.values<std::int64_t>(), count, totals);
  } else if constexpr (HWY_TARGET != HWY_SCALAR) {
    sum_each_group(groups, few_groups, values.values<std::int32_t>(), count, totals);
  } else {  // A single lane would overflow.
    for (std::size_t group = 0; group < 32; ++group) totals[group] = 0;
    for (std::size_t i = 0; i < count; ++i) totals[groups[i]] += values.values<std::int32_t>()[i];
  }
}

void sum_double_groups(const RowIndex* groups, std::uint32_t few_groups, const double* values, std::size_t count,
                       double* totals) {
  sum_each_group(groups, few_groups, values, count, totals);
}

std::size_t register_bytes() { return hn::Lanes(hn::ScalableTag<std::uint8_t>()); }

template <typename T>
void add_arrays(const T* __restrict values, std::size_t count, T* __restrict sums) {
  for (std::size_t i = 0; i < count; ++i) sums[i] += values[i];
}

void add_lane(Vector values, std::size_t count, void* sums) {
  if (values.lane == Lane::kInt32) {
    add_arrays(values.values<std::int32_t>(), count, static_cast<std::int32_t*>(sums));
  } else {
    add_arrays(values.values<std::int64_t>(), count, static_cast<std::int64_t*>(sums));
  }
}

void write_sequence(RowIndex first, RowIndex step, std::size_t count, RowIndex* out) {
  for (std::size_t i = 0; i < count; ++i, first += step) out[i] = first;
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

Int128 sum_integers(Vector values, std::size_t count) { return TIERCEL_SIMD_DISPATCH(sum_lane)(values, count); }

double sum_doubles(const double* values, std::size_t count) {
  return TIERCEL_SIMD_DISPATCH(sum_double_lanes)(values, count);
}

std::uint32_t groups_present(const RowIndex* groups, std::size_t count) {
  return TIERCEL_SIMD_DISPATCH(unite_group_bits)(groups, count);
}

bool few_groups_pay_off(std::uint32_t few_groups, Lane lane) {
  // Each group costs a compare and an add for each register, and the scalar loop about three operations for each row.
  const std::size_t lanes = TIERCEL_SIMD_DISPATCH(register_bytes)() / lane_bytes(lane);
  return few_groups != 0 && 2 * static_cast<std::size_t>(std::popcount(few_groups)) <= 3 * lanes;
}

void sum_few_groups(const RowIndex* groups, std::uint32_t few_groups, Vector values, std::size_t count,
                    std::int64_t* totals) {
  TIERCEL_SIMD_DISPATCH(sum_integer_groups)(groups, few_groups, values, count, totals);
}

void sum_few_groups(const RowIndex* groups, std::uint32_t few_groups, const double* values, std::size_t count,
                    double* totals) {
  TIERCEL_SIMD_DISPATCH(sum_double_groups)(groups, few_groups, values, count, totals);
}

void add_elementwise(Vector values, std::size_t count, void* sums) {
  TIERCEL_SIMD_DISPATCH(add_lane)(values, count, sums);
}

void fill_sequence(RowIndex first, RowIndex step, std::size_t count, RowIndex* out) {
  TIERCEL_SIMD_DISPATCH(write_sequence)(first, step, count, out);
}

}  // namespace tiercel
#endif
