// Sums and extremes across the lanes of a warp. Every lane must call.
#pragma once

#include "gpu/device/platform.h"

namespace tiercel::gpu {

// Over this lane and those below it.
template <typename T>
TIERCEL_INLINE T warp_running_sum(T value) {
  TIERCEL_UNROLL
  for (UInt32 distance = 1; distance < kWarpLanes; distance *= 2) {
    const T below = shuffle_up(value, distance);
    if (lane_index() >= distance) value += below;
  }
  return value;
}

template <typename T>
TIERCEL_INLINE T warp_sum(T value) {
  return shuffle(warp_running_sum(value), kWarpLanes - 1);
}

template <typename T>
TIERCEL_INLINE T warp_max(T value) {
  TIERCEL_UNROLL
  for (UInt32 bits = 1; bits < kWarpLanes; bits *= 2) {
    const T other = shuffle_xor(value, bits);
    if (other > value) value = other;
  }
  return value;
}

}  // namespace tiercel::gpu
