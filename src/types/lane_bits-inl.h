// Small helpers for the filter kernels. Like Highway's own headers, this one is compiled once for each target.
#if defined(TIERCEL_TYPES_LANE_BITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TIERCEL_TYPES_LANE_BITS_INL_H
#undef TIERCEL_TYPES_LANE_BITS_INL_H
#else
#define TIERCEL_TYPES_LANE_BITS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {

// Bit i is set where lane i is true.
template <typename Tag, typename Mask>
HWY_INLINE std::uint64_t lane_bits([[maybe_unused]] Tag tag, Mask mask) {
#if HWY_TARGET == HWY_AVX3
  // If GCC 12 merges a comparison with the widening of its mask and then spills the result, it stores only the mask's
  // bytes and reads back all eight. Passing through a general register keeps the two apart.
  auto raw = mask.raw;
  asm("" : "+r"(raw));
  return raw;
#else
  std::uint64_t bits = 0;
  hwy::HWY_NAMESPACE::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
#endif
}

// Stops the compiler from vectorizing a loop of scattered loads, which only adds shuffles to it.
template <typename T>
HWY_INLINE T keep_scalar(T value) {
  asm("" : "+r"(value));
  return value;
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
