#include "formats/range_kernels.h"

#include "common/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/range_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {

// A step that does not fit the lane wraps around to the right term.
template <typename T>
HWY_NOINLINE void write_terms_as(T start, T step, const RowIndex* __restrict positions, std::size_t count,
                                 T* __restrict out) {
  if (positions != nullptr) {
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<T>(start + step * static_cast<T>(positions[i]));
  } else {
    for (std::size_t i = 0; i < count; ++i, start = static_cast<T>(start + step)) out[i] = start;
  }
}

void write_sequence_terms(std::int64_t start, std::int64_t step, const RowIndex* positions, std::size_t count,
                          Lane lane, void* out) {
  dispatch_integer_lane(lane, [&]<typename T>(T) {
    write_terms_as(static_cast<T>(start), static_cast<T>(step), positions, count, static_cast<T*>(out));
  });
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

void write_terms(std::int64_t start, std::int64_t step, const RowIndex* positions, std::size_t count, Lane lane,
                 void* out) {
  TIERCEL_SIMD_DISPATCH(write_sequence_terms)(start, step, positions, count, lane, out);
}

}  // namespace tiercel
#endif
