#include "storage/packing_kernels.h"

#include <algorithm>

#include "common/simd.h"
#include "types/core/hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/packing_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {

template <typename From, typename To>
HWY_NOINLINE void reframe_values(const From* __restrict values, std::size_t count, To frame, To factor,
                                 To* __restrict out) {
  if (factor == 1) {
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<To>(static_cast<To>(values[i]) + frame);
  } else {
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<To>(static_cast<To>(values[i] + frame) * factor);
  }
}

void reframe_kernel(const Vector& values, std::size_t count, std::int64_t frame, std::int64_t factor, Lane out_lane,
                    void* out) {
  dispatch_integer_lane(values.lane, [&]<typename From>(From) {
    dispatch_integer_lane(out_lane, [&]<typename To>(To) {
      if constexpr (sizeof(From) <= 8 && sizeof(To) <= 8) {
        reframe_values(values.values<From>(), count, static_cast<To>(frame), static_cast<To>(factor),
                       static_cast<To*>(out));
      }
    });
  });
}

IntegerProfile profile_kernel(const std::int64_t* values, std::size_t count) {
  std::int64_t min = values[0];
  std::int64_t max = values[0];
  std::size_t descents = 0;
  std::size_t repeats = 0;
  for (std::size_t i = 1; i < count; ++i) {
    min = std::min(min, values[i]);
    max = std::max(max, values[i]);
    descents += values[i] < values[i - 1];
    repeats += values[i] == values[i - 1];
  }
  return {min, max, descents == 0, descents + repeats == 0};
}

void sketch_kernel(const std::int64_t* values, std::size_t count, DistinctSketch& sketch) {
  constexpr std::size_t kChunkValues = 512;
  std::uint64_t hashes[kChunkValues];
  for (std::size_t first = 0; first < count; first += kChunkValues) {
    const std::size_t size = std::min(kChunkValues, count - first);
    for (std::size_t i = 0; i < size; ++i) hashes[i] = core::hash_word(static_cast<std::uint64_t>(values[first + i]));
    for (std::size_t i = 0; i < size; ++i) sketch.add(hashes[i]);
  }
}

template <typename T>
void unscale_values(const std::int64_t* __restrict units, std::size_t count, double divisor, T* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<T>(static_cast<double>(units[i]) / divisor);
}

void unscale_kernel(const std::int64_t* units, std::size_t count, double divisor, Lane out_lane, void* out) {
  if (out_lane == Lane::kFloat32) return unscale_values(units, count, divisor, static_cast<float*>(out));
  unscale_values(units, count, divisor, static_cast<double*>(out));
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

void reframe(Vector values, std::size_t count, std::int64_t frame, std::int64_t factor, Lane out_lane, void* out) {
  TIERCEL_SIMD_DISPATCH(reframe_kernel)(values, count, frame, factor, out_lane, out);
}

IntegerProfile profile_integers(const std::int64_t* values, std::size_t count) {
  return TIERCEL_SIMD_DISPATCH(profile_kernel)(values, count);
}

void sketch_integers(const std::int64_t* values, std::size_t count, DistinctSketch& sketch) {
  TIERCEL_SIMD_DISPATCH(sketch_kernel)(values, count, sketch);
}

void unscale(const std::int64_t* units, std::size_t count, double divisor, Lane out_lane, void* out) {
  TIERCEL_SIMD_DISPATCH(unscale_kernel)(units, count, divisor, out_lane, out);
}

}  // namespace tiercel
#endif
