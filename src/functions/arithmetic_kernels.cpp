#include "functions/arithmetic_kernels.h"

#include "common/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "functions/arithmetic_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename D, typename T>
HWY_INLINE auto load_widened(D d, const T* values) {
  if constexpr (sizeof(T) == sizeof(hn::TFromD<D>)) {
    return hn::LoadU(d, values);
  } else if constexpr (sizeof(hn::TFromD<D>) == 8) {
    return hn::PromoteTo(d, load_widened(hn::Rebind<std::int32_t, D>(), values));
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), values));
  }
}

template <typename T>
struct ColumnOperand {
  static constexpr std::size_t kBytes = sizeof(T);
  const T* values;

  template <typename D>
  HWY_INLINE auto load(D d, std::size_t row) const {
    return load_widened(d, values + row);
  }
};

template <typename T>
struct ConstantOperand {
  static constexpr std::size_t kBytes = 0;
  T value;

  template <typename D>
  HWY_INLINE auto load(D d, std::size_t) const {
    return hn::Set(d, value);
  }
};

template <Arithmetic kOperation, typename A, typename B, typename T>
HWY_NOINLINE void arithmetic_loop(A a, B b, std::size_t row_count, T* HWY_RESTRICT out) {
  const hn::ScalableTag<T> d;
  for (std::size_t row = 0; row < row_count; row += hn::Lanes(d)) {
    const auto x = a.load(d, row);
    const auto y = b.load(d, row);
    if constexpr (kOperation == Arithmetic::kAdd) hn::StoreU(hn::Add(x, y), d, out + row);
    if constexpr (kOperation == Arithmetic::kSubtract) hn::StoreU(hn::Sub(x, y), d, out + row);
    if constexpr (kOperation == Arithmetic::kMultiply) hn::StoreU(hn::Mul(x, y), d, out + row);
    if constexpr (kOperation == Arithmetic::kDivide) hn::StoreU(hn::Div(x, y), d, out + row);
  }
}

// Operands that commute are put wider first, which nearly halves the number of loops.
template <typename A, typename B, typename T>
void choose_loop(Arithmetic operation, A a, B b, std::size_t row_count, T* out) {
  if (operation == Arithmetic::kSubtract) return arithmetic_loop<Arithmetic::kSubtract>(a, b, row_count, out);
  if constexpr (std::is_floating_point_v<T>) {
    if (operation == Arithmetic::kDivide) return arithmetic_loop<Arithmetic::kDivide>(a, b, row_count, out);
  }
  if constexpr (A::kBytes < B::kBytes) {
    choose_loop(operation, b, a, row_count, out);
  } else if (operation == Arithmetic::kAdd) {
    arithmetic_loop<Arithmetic::kAdd>(a, b, row_count, out);
  } else if constexpr (sizeof(T) > 1) {
    arithmetic_loop<Arithmetic::kMultiply>(a, b, row_count, out);
  }
}

template <typename T, typename Visit>
void with_operand(const Vector& vector, Visit visit) {
  if constexpr (std::is_floating_point_v<T>) {
    if (vector.is_constant()) return visit(ConstantOperand<T>{*vector.values<T>()});
    visit(ColumnOperand<T>{vector.values<T>()});
  } else {
    if (vector.is_constant()) return visit(ConstantOperand<T>{static_cast<T>(constant_integer(vector))});
    if (vector.lane == Lane::kInt8) return visit(ColumnOperand<std::int8_t>{vector.values<std::int8_t>()});
    if constexpr (sizeof(T) > 2) {
      if (vector.lane == Lane::kInt16) return visit(ColumnOperand<std::int16_t>{vector.values<std::int16_t>()});
    }
    if constexpr (sizeof(T) > 4) {
      if (vector.lane == Lane::kInt32) return visit(ColumnOperand<std::int32_t>{vector.values<std::int32_t>()});
    }
    visit(ColumnOperand<T>{vector.values<T>()});
  }
}

template <typename T>
Vector arithmetic_in(Arithmetic operation, const Vector& a, const Vector& b, std::size_t row_count, Arena& arena) {
  T* out = arena.allocate<T>(row_count);
  with_operand<T>(a,
                  [&](auto x) { with_operand<T>(b, [&](auto y) { choose_loop(operation, x, y, row_count, out); }); });
  return flat_vector(out);
}

template <typename T>
void convert_loop(const T* values, double divisor, std::size_t row_count, double* HWY_RESTRICT out) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>, decltype(d)> integer_tag;
  for (std::size_t row = 0; row < row_count; row += hn::Lanes(d)) {
    auto converted = hn::Zero(d);
    if constexpr (sizeof(T) == 8) {
      converted = hn::ConvertTo(d, hn::LoadU(integer_tag, values + row));
    } else {
      converted = hn::PromoteTo(d, load_widened(integer_tag, values + row));
    }
    hn::StoreU(divisor == 1 ? converted : hn::Div(converted, hn::Set(d, divisor)), d, out + row);
  }
}

template <core::DatePart kPart>
void extract_loop(const std::int32_t* HWY_RESTRICT days, std::size_t row_count, std::int32_t* HWY_RESTRICT out) {
  for (std::size_t row = 0; row < row_count; ++row) {
    const core::CivilDate date = core::civil_from_near_days(days[row]);
    if constexpr (kPart == core::DatePart::kYear) out[row] = date.year;
    if constexpr (kPart == core::DatePart::kQuarter) out[row] = (date.month + 2) * 11 >> 5;
    if constexpr (kPart == core::DatePart::kMonth) out[row] = date.month;
    if constexpr (kPart == core::DatePart::kDay) out[row] = date.day;
  }
}

}  // namespace

Vector arithmetic(Arithmetic operation, const Vector& a, const Vector& b, Lane lane, std::size_t row_count,
                  Arena& arena) {
  switch (lane) {
    case Lane::kInt8:
      return arithmetic_in<std::int8_t>(operation, a, b, row_count, arena);
    case Lane::kInt16:
      return arithmetic_in<std::int16_t>(operation, a, b, row_count, arena);
    case Lane::kInt32:
      return arithmetic_in<std::int32_t>(operation, a, b, row_count, arena);
    case Lane::kInt64:
      return arithmetic_in<std::int64_t>(operation, a, b, row_count, arena);
    case Lane::kFloat32:
      return arithmetic_in<float>(operation, a, b, row_count, arena);
    default:
      return arithmetic_in<double>(operation, a, b, row_count, arena);
  }
}

// A double holds the quotient of two 32-bit integers closely enough that truncating it is exact.
void divide(const std::int32_t* HWY_RESTRICT values, std::int32_t divisor, bool wants_remainder, std::size_t row_count,
            std::int32_t* HWY_RESTRICT out) {
  for (std::size_t row = 0; row < row_count; ++row) {
    const auto quotient = static_cast<std::int32_t>(static_cast<double>(values[row]) / divisor);
    out[row] = wants_remainder ? values[row] - quotient * divisor : quotient;
  }
}

void convert(const Vector& integers, double divisor, std::size_t row_count, double* out) {
  dispatch_integer_lane(integers.lane, [&]<typename T>(T) {
    if constexpr (sizeof(T) <= 8) convert_loop(integers.values<T>(), divisor, row_count, out);
  });
}

void extract(core::DatePart part, const std::int32_t* days, std::size_t row_count, std::int32_t* out) {
  switch (part) {
    case core::DatePart::kYear:
      return extract_loop<core::DatePart::kYear>(days, row_count, out);
    case core::DatePart::kQuarter:
      return extract_loop<core::DatePart::kQuarter>(days, row_count, out);
    case core::DatePart::kMonth:
      return extract_loop<core::DatePart::kMonth>(days, row_count, out);
    default:
      return extract_loop<core::DatePart::kDay>(days, row_count, out);
  }
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

Vector compute_arithmetic(Arithmetic operation, Vector a, Vector b, Lane lane, std::size_t row_count, Arena& arena) {
  return TIERCEL_SIMD_DISPATCH(arithmetic)(operation, a, b, lane, row_count, arena);
}

Vector divide_by_constant(Vector dividend, std::int32_t divisor, bool wants_remainder, std::size_t row_count,
                          Arena& arena) {
  auto* out = arena.allocate<std::int32_t>(row_count);
  TIERCEL_SIMD_DISPATCH(divide)(dividend.values<std::int32_t>(), divisor, wants_remainder, row_count, out);
  return flat_vector(out);
}

Vector integers_to_doubles(Vector integers, double divisor, std::size_t row_count, Arena& arena) {
  auto* out = arena.allocate<double>(row_count);
  TIERCEL_SIMD_DISPATCH(convert)(integers, divisor, row_count, out);
  return flat_vector(out);
}

Vector extract_from_near_days(core::DatePart part, Vector days, std::size_t row_count, Arena& arena) {
  auto* out = arena.allocate<std::int32_t>(row_count);
  TIERCEL_SIMD_DISPATCH(extract)(part, days.values<std::int32_t>(), row_count, out);
  return flat_vector(out);
}

}  // namespace tiercel
#endif
