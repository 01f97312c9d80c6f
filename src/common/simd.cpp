#include "common/simd.h"

#include <cstdlib>

namespace tiercel {
namespace {

SimdLevel initial_simd_level() {
  const std::vector<SimdLevel> levels = supported_simd_levels();
  if (const char* wanted = std::getenv("TIERCEL_SIMD")) {
    for (const SimdLevel level : levels) {
      if (simd_level_name(level) == wanted) return level;
    }
  }
  return levels.back();
}

}  // namespace

std::atomic<SimdLevel> detail::active_simd_level = initial_simd_level();

std::vector<SimdLevel> supported_simd_levels() {
  std::vector<SimdLevel> levels = {SimdLevel::kBaseline};
#if defined(__x86_64__)
  // What Highway compiles each target with. Its own check is in libhwy, which calibrates a timer as it loads.
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (avx2) levels.push_back(SimdLevel::kAvx2);
  if (avx2 && avx512) levels.push_back(SimdLevel::kAvx512);
#endif
  return levels;
}

void set_simd_level(SimdLevel level) { detail::active_simd_level.store(level, std::memory_order_relaxed); }

std::string_view simd_level_name(SimdLevel level) {
  return level == SimdLevel::kAvx512 ? "avx512" : level == SimdLevel::kAvx2 ? "avx2" : "scalar";
}

}  // namespace tiercel
