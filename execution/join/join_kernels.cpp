#include "execution/join/join_kernels.h"

#include "common/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "execution/join/join_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {

template <typename T>
KeyOrder order_of(const T* words, std::size_t row_count) {
  T falls = 0;
  T repeats = 0;
  for (std::size_t i = 1; i < row_count; ++i) {
    falls |= static_cast<T>(words[i] < words[i - 1]);
    repeats |= static_cast<T>(words[i] == words[i - 1]);
  }
  return falls != 0 ? KeyOrder::kUnordered : repeats != 0 ? KeyOrder::kAscending : KeyOrder::kStrictlyAscending;
}

template <typename T>
void subtract_base(const T* __restrict words, std::size_t row_count, RowIndex base, RowIndex* __restrict offsets) {
  for (std::size_t i = 0; i < row_count; ++i) offsets[i] = static_cast<RowIndex>(words[i]) - base;
}

template <typename T>
void add_packed_key(const T* __restrict words, std::size_t row_count, std::uint64_t base, std::uint64_t weight,
                    std::uint64_t* __restrict packed) {
  for (std::size_t i = 0; i < row_count; ++i) packed[i] += (static_cast<std::uint64_t>(words[i]) - base) * weight;
}

void rank_offsets(const std::uint64_t* __restrict bitmap, const RowIndex* __restrict ranks, std::size_t row_count,
                  RowIndex* __restrict offsets) {
  for (std::size_t i = 0; i < row_count; ++i) {
    const RowIndex offset = offsets[i];
    const std::uint64_t below = bitmap[offset / 64] & ((std::uint64_t{1} << (offset % 64)) - 1);
    offsets[i] = ranks[offset / 64] + static_cast<RowIndex>(__builtin_popcountll(below));
  }
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

KeyOrder order_of(Vector words, std::size_t row_count) {
  return dispatch_integer_lane(
      words.lane, [&]<typename T>(T) { return TIERCEL_SIMD_DISPATCH(order_of<T>)(words.values<T>(), row_count); });
}

void subtract_base(Vector words, std::size_t row_count, std::int64_t base, RowIndex* offsets) {
  dispatch_integer_lane(words.lane, [&]<typename T>(T) {
    TIERCEL_SIMD_DISPATCH(subtract_base<T>)(words.values<T>(), row_count, static_cast<RowIndex>(base), offsets);
  });
}

void add_packed_key(Vector words, std::size_t row_count, Int128 base, std::uint64_t weight, std::uint64_t* packed) {
  dispatch_integer_lane(words.lane, [&]<typename T>(T) {
    TIERCEL_SIMD_DISPATCH(add_packed_key<T>)(words.values<T>(), row_count, static_cast<std::uint64_t>(base), weight,
                                             packed);
  });
}

void rank_offsets(const std::uint64_t* bitmap, const RowIndex* ranks, std::size_t row_count, RowIndex* offsets) {
  TIERCEL_SIMD_DISPATCH(rank_offsets)(bitmap, ranks, row_count, offsets);
}

}  // namespace tiercel
#endif
