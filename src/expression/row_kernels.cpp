#include "expression/row_kernels.h"

#include <algorithm>

#include "common/simd.h"
#include "functions/row_adapter.h"
#include "types/core/comparison.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expression/row_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <Relation kRelation, typename V>
HWY_INLINE auto relate(V a, V b) {
  if constexpr (!std::is_floating_point_v<hn::TFromV<V>>) {
    return kRelation == Relation::kEqual ? hn::Eq(a, b) : hn::Lt(a, b);
  } else if constexpr (kRelation == Relation::kEqual) {
    return hn::Or(hn::Eq(a, b), hn::Not(hn::Or(hn::Eq(a, a), hn::Eq(b, b))));
  } else {
    return hn::AndNot(hn::Ge(a, b), hn::Eq(a, a));
  }
}

template <Relation kRelation, bool kConstantA, bool kConstantB, typename T>
void compare_loop(const T* a, const T* b, std::size_t row_count, std::uint64_t* HWY_RESTRICT out) {
  const hn::ScalableTag<T> d;
  const auto first_a = hn::Set(d, *a);
  const auto first_b = hn::Set(d, *b);
  for (std::size_t first = 0; first < row_count; first += 64) {
    const std::size_t count = std::min<std::size_t>(64, row_count - first);
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
      std::uint64_t bits = 0;
      const auto related = relate<kRelation>(kConstantA ? first_a : hn::LoadU(d, a + first + i),
                                             kConstantB ? first_b : hn::LoadU(d, b + first + i));
      hn::StoreMaskBits(d, related, reinterpret_cast<std::uint8_t*>(&bits));
      word |= bits << i;
    }
    out[first / 64] = word;
  }
}

// At most one side is constant.
template <Relation kRelation, typename T>
void compare_forms(const Vector& a, const Vector& b, std::size_t row_count, std::uint64_t* out) {
  const auto loop = a.is_constant()   ? compare_loop<kRelation, true, false, T>
                    : b.is_constant() ? compare_loop<kRelation, false, true, T>
                                      : compare_loop<kRelation, false, false, T>;
  loop(a.values<T>(), b.values<T>(), row_count, out);
}

template <typename T>
void blend_loop(const Vector& source, const std::uint64_t* mask, std::size_t row_count, T* HWY_RESTRICT out) {
  const hn::ScalableTag<T> d;
  const T* values = source.values<T>();
  const auto constant = hn::Set(d, *values);
  const bool is_constant = source.is_constant();
  for (std::size_t row = 0; row < row_count; row += hn::Lanes(d)) {
    const std::uint64_t bits = mask[row / 64] >> (row % 64);
    const auto chosen = hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits));
    const auto value = is_constant ? constant : hn::LoadU(d, values + row);
    hn::StoreU(hn::IfThenElse(chosen, value, hn::LoadU(d, out + row)), d, out + row);
  }
}

}  // namespace

void compare_numbers(Relation relation, const Vector& a, const Vector& b, std::size_t row_count, std::uint64_t* out) {
  dispatch_lane(a.lane, [&]<typename T>(T) {
    if constexpr (sizeof(T) <= 8) {
      (relation == Relation::kEqual ? compare_forms<Relation::kEqual, T>
                                    : compare_forms<Relation::kLess, T>)(a, b, row_count, out);
    }
  });
}

void blend_numbers(const Vector& source, const std::uint64_t* mask, std::size_t row_count, void* out) {
  dispatch_lane(source.lane, [&]<typename T>(T) {
    if constexpr (sizeof(T) <= 8) blend_loop(source, mask, row_count, static_cast<T*>(out));
  });
}

void invert_words(const std::uint64_t* HWY_RESTRICT words, std::size_t word_count, std::uint64_t* HWY_RESTRICT out) {
  for (std::size_t i = 0; i < word_count; ++i) out[i] = ~words[i];
}

bool remove_words(std::uint64_t* HWY_RESTRICT mask, const std::uint64_t* values, std::uint64_t flip,
                  const std::uint64_t* validity, std::size_t word_count) {
  std::uint64_t left = 0;
  for (std::size_t i = 0; i < word_count; ++i) {
    mask[i] &= ~((values[i] ^ flip) & (validity != nullptr ? validity[i] : ~std::uint64_t{0}));
    left |= mask[i];
  }
  return left != 0;
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {
namespace {

template <typename T>
void compare_one_by_one(Relation relation, const Vector& a, const Vector& b, const std::uint64_t* rows,
                        std::size_t row_count, std::uint64_t* out) {
  const std::size_t a_bits = a.is_constant() ? 0 : ~std::size_t{0};
  const std::size_t b_bits = b.is_constant() ? 0 : ~std::size_t{0};
  for (std::size_t first = 0; first < row_count; first += 64) {
    std::uint64_t word = 0;
    const std::uint64_t wanted = rows != nullptr ? rows[first / 64] : ~std::uint64_t{0};
    for_each_set_bit(&wanted, std::min<std::size_t>(64, row_count - first), [&](std::size_t i) {
      const T& x = a.values<T>()[(first + i) & a_bits];
      const T& y = b.values<T>()[(first + i) & b_bits];
      word |= std::uint64_t{relation == Relation::kEqual ? core::is_equal(x, y) : core::is_less(x, y)} << i;
    });
    out[first / 64] = word;
  }
}

}  // namespace

std::uint64_t* compare_rows(Relation relation, Vector a, Vector b, const std::uint64_t* rows, std::size_t row_count,
                            Arena& arena) {
  const Lane lane = std::max(a.lane, b.lane);
  a = change_lane(a, row_count, lane, arena);
  b = change_lane(b, row_count, lane, arena);
  auto* out = arena.allocate<std::uint64_t>(mask_words(row_count));
  if (lane_bytes(lane) <= 8 && !(a.is_constant() && b.is_constant())) {
    TIERCEL_SIMD_DISPATCH(compare_numbers)(relation, a, b, row_count, out);
  } else {
    dispatch_lane(lane, [&]<typename T>(T) { compare_one_by_one<T>(relation, a, b, rows, row_count, out); });
  }
  return out;
}

void blend_rows(Vector source, const std::uint64_t* mask, std::size_t row_count, void* out) {
  constexpr std::size_t kWideBytes = 16;
  if (lane_bytes(source.lane) < kWideBytes) return TIERCEL_SIMD_DISPATCH(blend_numbers)(source, mask, row_count, out);
  const std::size_t step = source.is_constant() ? 0 : kWideBytes;
  for_each_set_bit(mask, row_count, [&](std::size_t row) {
    std::memcpy(static_cast<char*>(out) + row * kWideBytes, source.values<char>() + row * step, kWideBytes);
  });
}

std::uint64_t* invert_bits(const std::uint64_t* words, std::size_t row_count, Arena& arena) {
  auto* out = arena.allocate<std::uint64_t>(mask_words(row_count));
  TIERCEL_SIMD_DISPATCH(invert_words)(words, mask_words(row_count), out);
  return out;
}

bool remove_rows(std::uint64_t* mask, const std::uint64_t* values, bool value, const std::uint64_t* validity,
                 std::size_t row_count) {
  const std::uint64_t flip = value ? 0 : ~std::uint64_t{0};
  return TIERCEL_SIMD_DISPATCH(remove_words)(mask, values, flip, validity, mask_words(row_count));
}

}  // namespace tiercel
#endif
