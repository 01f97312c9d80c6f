// All that device code takes from CUDA. Kernels call nothing else of it, so the stand-in has little to imitate.
//
// Grids and blocks have one dimension, and a block is whole warps. Every thread of a block must reach a barrier, and
// every lane of a warp a vote or a shuffle. Votes and shuffles order no memory, and atomics are relaxed.
#pragma once

#include "types/core/portable.h"

// TIERCEL_KERNEL(name, threads, Arguments) { ... } defines a kernel for blocks of at most `threads`. Its one parameter
// is `const Arguments& arguments`, a plain struct of up to 4 KiB. Use it outside unnamed namespaces.
// TIERCEL_KERNEL_FOR(name, threads, blocks, Arguments) also caps registers, so that `blocks` fit a multiprocessor.
// TIERCEL_SHARED declares a variable of the block, in a function. It has no initializer and starts with any value.
#ifdef __CUDACC__
#define TIERCEL_KERNEL(name, threads, Arguments) \
  extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ Arguments arguments)
#define TIERCEL_KERNEL_FOR(name, threads, blocks, Arguments) \
  extern "C" __global__ void __launch_bounds__(threads, blocks) name(const __grid_constant__ Arguments arguments)
#define TIERCEL_SHARED __shared__
#define TIERCEL_INLINE __forceinline__
#define TIERCEL_NO_INLINE __noinline__
#define TIERCEL_UNROLL _Pragma("unroll")
#define TIERCEL_NO_UNROLL _Pragma("unroll 1")
extern __shared__ __align__(16) unsigned char tiercel_launch_shared[];
#endif

namespace tiercel::gpu {

using core::Int16;
using core::Int32;
using core::Int64;
using core::Int8;
using core::UInt32;
using core::UInt64;
using UInt8 = unsigned char;

inline constexpr UInt32 kWarpLanes = 32;
inline constexpr UInt32 kAllLanes = 0xffffffff;

template <typename To, typename From>
TIERCEL_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// Where a thread is.

TIERCEL_INLINE UInt32 thread_index() { return threadIdx.x; }
TIERCEL_INLINE UInt32 block_index() { return blockIdx.x; }
TIERCEL_INLINE UInt32 block_threads() { return blockDim.x; }
TIERCEL_INLINE UInt32 grid_blocks() { return gridDim.x; }
TIERCEL_INLINE UInt32 lane_index() { return thread_index() % kWarpLanes; }
TIERCEL_INLINE UInt32 warp_index() { return thread_index() / kWarpLanes; }
TIERCEL_INLINE UInt64 grid_thread_index() { return UInt64{block_index()} * block_threads() + thread_index(); }
TIERCEL_INLINE UInt64 grid_threads() { return UInt64{grid_blocks()} * block_threads(); }
TIERCEL_INLINE UInt32 lanes_below() { return (1U << lane_index()) - 1; }

// The block's LaunchShape::shared_bytes, on a 16-byte boundary. They start with any value.
template <typename T>
TIERCEL_INLINE T* launch_shared_memory() {
  return reinterpret_cast<T*>(tiercel_launch_shared);
}

// Barriers. They order the memory accesses of those who take part.

TIERCEL_INLINE void sync_block() { __syncthreads(); }
TIERCEL_INLINE UInt32 sync_block_count(bool condition) { return __syncthreads_count(condition); }
TIERCEL_INLINE bool sync_block_any(bool condition) { return sync_block_count(condition) != 0; }
TIERCEL_INLINE void sync_warp() { __syncwarp(kAllLanes); }

// Votes and shuffles.

TIERCEL_INLINE UInt32 warp_ballot(bool condition) { return __ballot_sync(kAllLanes, condition); }
TIERCEL_INLINE bool warp_any(bool condition) { return __any_sync(kAllLanes, condition) != 0; }
TIERCEL_INLINE bool warp_all(bool condition) { return !warp_any(!condition); }
// The lanes that have the same value as this one.
TIERCEL_INLINE UInt32 warp_match(UInt32 value) { return __match_any_sync(kAllLanes, value); }
TIERCEL_INLINE UInt32 warp_match(UInt64 value) {
  return __match_any_sync(kAllLanes, static_cast<unsigned long long>(value));
}

// The value that another lane has, of any plain type.
template <typename T>
TIERCEL_INLINE T shuffle(T value, UInt32 lane) {
  UInt32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  TIERCEL_UNROLL
  for (UInt32& word : words) word = __shfl_sync(kAllLanes, word, lane);
  memcpy(&value, words, sizeof(T));
  return value;
}
template <typename T>
TIERCEL_INLINE T shuffle_xor(T value, UInt32 bits) {
  return shuffle(value, lane_index() ^ bits);
}
// A lane that has no such neighbour keeps its own value.
template <typename T>
TIERCEL_INLINE T shuffle_up(T value, UInt32 distance) {
  return shuffle(value, lane_index() >= distance ? lane_index() - distance : lane_index());
}
template <typename T>
TIERCEL_INLINE T shuffle_down(T value, UInt32 distance) {
  return shuffle(value, lane_index() + distance < kWarpLanes ? lane_index() + distance : lane_index());
}

// Atomics, on device or shared memory, for Int32, UInt32, Int64 and UInt64. Each returns the value from before.

namespace detail {

template <typename T>
struct AtomicTypes {
  using Value = T;
  using Ordered = T;
  using Bits = unsigned;
};
template <>
struct AtomicTypes<Int64> {
  using Value = Int64;
  using Ordered = long long;
  using Bits = unsigned long long;
};
template <>
struct AtomicTypes<UInt64> {
  using Value = UInt64;
  using Ordered = unsigned long long;
  using Bits = unsigned long long;
};
template <typename T>
using Value = typename AtomicTypes<T>::Value;
template <typename T>
using Ordered = typename AtomicTypes<T>::Ordered;
template <typename T>
using Bits = typename AtomicTypes<T>::Bits;

template <typename T>
TIERCEL_INLINE Bits<T>* bits_at(T* target) {
  static_assert(sizeof(T) == sizeof(Bits<T>));
  return reinterpret_cast<Bits<T>*>(target);
}

}  // namespace detail

TIERCEL_INLINE double atomic_add(double* target, double value) { return atomicAdd(target, value); }
template <typename T>
TIERCEL_INLINE T atomic_add(T* target, detail::Value<T> value) {
  return atomicAdd(detail::bits_at(target), static_cast<detail::Bits<T>>(value));
}
template <typename T>
TIERCEL_INLINE T atomic_or(T* target, detail::Value<T> value) {
  return atomicOr(detail::bits_at(target), static_cast<detail::Bits<T>>(value));
}
template <typename T>
TIERCEL_INLINE T atomic_and(T* target, detail::Value<T> value) {
  return atomicAnd(detail::bits_at(target), static_cast<detail::Bits<T>>(value));
}
template <typename T>
TIERCEL_INLINE T atomic_exchange(T* target, detail::Value<T> value) {
  return atomicExch(detail::bits_at(target), static_cast<detail::Bits<T>>(value));
}
template <typename T>
TIERCEL_INLINE T atomic_compare_exchange(T* target, detail::Value<T> expected, detail::Value<T> value) {
  using Bits = detail::Bits<T>;
  return atomicCAS(detail::bits_at(target), static_cast<Bits>(expected), static_cast<Bits>(value));
}
template <typename T>
TIERCEL_INLINE T atomic_min(T* target, detail::Value<T> value) {
  return atomicMin(reinterpret_cast<detail::Ordered<T>*>(target), static_cast<detail::Ordered<T>>(value));
}
template <typename T>
TIERCEL_INLINE T atomic_max(T* target, detail::Value<T> value) {
  return atomicMax(reinterpret_cast<detail::Ordered<T>*>(target), static_cast<detail::Ordered<T>>(value));
}

// Loads and stores of what other threads change during the launch. A thread that acquires a released value sees all
// that was written before it. The last two take 32 and 64 bits.

#ifdef __CUDACC__
template <typename T>
TIERCEL_INLINE T load_relaxed(const T* source) {
  return *static_cast<const volatile T*>(source);
}
template <typename T>
TIERCEL_INLINE void store_relaxed(T* target, detail::Value<T> value) {
  *static_cast<volatile T*>(target) = value;
}
template <typename T>
TIERCEL_INLINE T load_acquire(const T* source) {
  detail::Bits<T> value;
  if constexpr (sizeof(T) == 4) {
    asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(source) : "memory");
  } else {
    asm volatile("ld.acquire.gpu.b64 %0, [%1];" : "=l"(value) : "l"(source) : "memory");
  }
  return value;
}
template <typename T>
TIERCEL_INLINE void store_release(T* target, detail::Value<T> value) {
  if constexpr (sizeof(T) == 4) {
    asm volatile("st.release.gpu.b32 [%0], %1;" : : "l"(target), "r"(value) : "memory");
  } else {
    asm volatile("st.release.gpu.b64 [%0], %1;" : : "l"(target), "l"(value) : "memory");
  }
}
#else
template <typename T>
T load_relaxed(const T* source) {
  return __atomic_load_n(source, __ATOMIC_RELAXED);
}
template <typename T>
void store_relaxed(T* target, detail::Value<T> value) {
  __atomic_store_n(target, value, __ATOMIC_RELAXED);
}
template <typename T>
T load_acquire(const T* source) {
  return __atomic_load_n(source, __ATOMIC_ACQUIRE);
}
template <typename T>
void store_release(T* target, detail::Value<T> value) {
  __atomic_store_n(target, value, __ATOMIC_RELEASE);
}
#endif

TIERCEL_INLINE void fence_device() { __threadfence(); }
TIERCEL_INLINE void fence_block() { __threadfence_block(); }
// A loop that waits for another thread of its block, or for one that is known to be running, calls this each time.
TIERCEL_INLINE void pause() { __nanosleep(20); }

// A number in device memory, never in shared memory, that nothing writes during the launch.
template <typename T>
TIERCEL_INLINE T load_read_only(const T* source) {
  return __ldg(source);
}

// Bits. A count of zeros in 0 is the width.

TIERCEL_INLINE UInt32 count_bits(UInt32 bits) { return __popc(bits); }
TIERCEL_INLINE UInt32 count_bits(UInt64 bits) { return __popcll(bits); }
TIERCEL_INLINE UInt32 leading_zeros(UInt32 bits) { return __clz(bits); }
TIERCEL_INLINE UInt32 leading_zeros(UInt64 bits) { return __clzll(bits); }
TIERCEL_INLINE UInt32 trailing_zeros(UInt32 bits) { return bits == 0 ? 32 : __ffs(bits) - 1; }
TIERCEL_INLINE UInt32 trailing_zeros(UInt64 bits) { return bits == 0 ? 64 : __ffsll(bits) - 1; }
TIERCEL_INLINE UInt32 multiply_high(UInt32 a, UInt32 b) { return __umulhi(a, b); }
TIERCEL_INLINE UInt64 multiply_high(UInt64 a, UInt64 b) { return __umul64hi(a, b); }
// Bits [shift % 32, shift % 32 + 32) of two words.
TIERCEL_INLINE UInt32 funnel_shift_right(UInt32 low, UInt32 high, UInt32 shift) {
  return __funnelshift_r(low, high, shift);
}

// Ends the launch with a device fault. For Tiercel's own bugs.
TIERCEL_INLINE void trap() { __trap(); }

}  // namespace tiercel::gpu
