#include "common/simd.h"

#include <hwy/targets.h>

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
  const auto targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX2) != 0) levels.push_back(SimdLevel::kAvx2);
  if ((targets & HWY_AVX3) != 0) levels.push_back(SimdLevel::kAvx512);
  return levels;
}

void set_simd_level(SimdLevel level) { detail::active_simd_level.store(level, std::memory_order_relaxed); }

std::string_view simd_level_name(SimdLevel level) {
  return level == SimdLevel::kAvx512 ? "avx512" : level == SimdLevel::kAvx2 ? "avx2" : "scalar";
}

}  // namespace tiercel
