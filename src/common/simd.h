// Chooses at run time among the copies of a kernel that Highway compiles, one for each instruction set.
//
// A kernel file is named *_kernels.cpp and has this shape (types/mask_kernels.cpp is a short example):
//
//   #include "common/simd.h"
//   #define HWY_TARGET_INCLUDE "types/mask_kernels.cpp"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
//   HWY_BEFORE_NAMESPACE();
//   namespace tiercel::HWY_NAMESPACE { void kernel(...) { ... } }
//   HWY_AFTER_NAMESPACE();
//   #if HWY_ONCE
//   namespace tiercel { void entry(...) { TIERCEL_SIMD_DISPATCH(kernel)(...); } }
//   #endif
//
// Plain loops in the kernel namespace are vectorized for its target too. Highway's own dispatch is not used, because
// its choice is shared with the host program.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#if defined(__x86_64__)
// Without this, Clang and GCC from 12.3 expect the baseline to be HWY_EMU128.
#define HWY_BROKEN_EMU128 1
#define HWY_BASELINE_TARGETS HWY_SCALAR
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#define TIERCEL_SIMD_DISPATCH(kernel)                                         \
  (::tiercel::simd_level() == ::tiercel::SimdLevel::kAvx512 ? &N_AVX3::kernel \
   : ::tiercel::simd_level() == ::tiercel::SimdLevel::kAvx2 ? &N_AVX2::kernel \
                                                            : &HWY_STATIC_DISPATCH(kernel))
#else
#define HWY_COMPILE_ONLY_STATIC
#define TIERCEL_SIMD_DISPATCH(kernel) (&HWY_STATIC_DISPATCH(kernel))
#endif

namespace tiercel {

// kBaseline is what every processor of the architecture runs: scalar code on x86-64, and NEON on aarch64.
enum class SimdLevel : std::uint8_t { kBaseline, kAvx2, kAvx512 };

namespace detail {
extern std::atomic<SimdLevel> active_simd_level;
}

// The widest level that the processor has and TIERCEL_SIMD in the environment allows.
inline SimdLevel simd_level() { return detail::active_simd_level.load(std::memory_order_relaxed); }

// For tests and benchmarks, which run each kernel at every level that the processor has.
std::vector<SimdLevel> supported_simd_levels();
void set_simd_level(SimdLevel level);
std::string_view simd_level_name(SimdLevel level);

}  // namespace tiercel
