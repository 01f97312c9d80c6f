#include "common/simd.h"
#include "types/mask.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/mask_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {

void intersect_words(std::uint64_t* __restrict mask, const std::uint64_t* __restrict other, std::size_t word_count) {
  for (std::size_t i = 0; i < word_count; ++i) mask[i] &= other[i];
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

void intersect_mask(std::uint64_t* mask, const std::uint64_t* other, std::size_t row_count) {
  if (other != nullptr) TIERCEL_SIMD_DISPATCH(intersect_words)(mask, other, mask_words(row_count));
}

}  // namespace tiercel
#endif
