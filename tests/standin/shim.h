// CUDA's built-ins, as far as gpu/device/platform.h uses them, for a host compiler. It precedes every kernel's source,
// and includes no standard header, since those would take most of the time.
#pragma once

#include "kernel_interface.h"

extern "C" char __bss_start[] __attribute__((visibility("hidden")));
extern "C" char _end[] __attribute__((visibility("hidden")));
static const tiercel::standin::KernelHost* standin_host __attribute__((section(".data")));

#define TIERCEL_KERNEL(name, threads, Arguments)                                                    \
  static_assert(sizeof(Arguments) <= 4096 && (threads) % 32 == 0 && (threads) <= 1024);             \
  static void name##_body(const Arguments& arguments);                                              \
  static void name##_run(const void* bytes) { name##_body(*static_cast<const Arguments*>(bytes)); } \
  extern "C" __attribute__((visibility("default"))) const ::tiercel::standin::KernelEntry name = {  \
      name##_run, sizeof(Arguments), threads, &standin_host, __bss_start, _end};                    \
  static void name##_body([[maybe_unused]] const Arguments& arguments)
#define TIERCEL_KERNEL_FOR(name, threads, blocks, Arguments) TIERCEL_KERNEL(name, threads, Arguments)
#define TIERCEL_SHARED static
#define TIERCEL_INLINE inline
#define TIERCEL_NO_INLINE inline
#define TIERCEL_UNROLL
#define TIERCEL_NO_UNROLL

struct StandinIndex {
  unsigned x;
};
#define threadIdx (StandinIndex{standin_host->thread_index()})
#define blockIdx (StandinIndex{standin_host->block_index})
#define blockDim (StandinIndex{standin_host->block_threads})
#define gridDim (StandinIndex{standin_host->grid_blocks})
#define tiercel_launch_shared (standin_host->launch_shared)

#define STANDIN_MEET(meeting, value, lane) \
  standin_host->meet(::tiercel::standin::Meeting::meeting, value, lane, __builtin_frame_address(0))
#define __syncthreads() STANDIN_MEET(kBlockBarrier, 0, 0)
#define __syncthreads_count(condition) STANDIN_MEET(kBlockBarrier, condition, 0)
#define __syncwarp(lanes) STANDIN_MEET(kWarpBarrier, 0, 0)
#define __ballot_sync(lanes, condition) STANDIN_MEET(kBallot, condition, 0)
#define __any_sync(lanes, condition) STANDIN_MEET(kBallot, condition, 0)
#define __match_any_sync(lanes, value) STANDIN_MEET(kMatch, value, 0)
#define __shfl_sync(lanes, value, lane) STANDIN_MEET(kShuffle, value, lane)
#define __nanosleep(nanoseconds) standin_host->pause()
#define __trap() standin_host->fail("a kernel trapped")
#define __threadfence() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define __threadfence_block() __atomic_thread_fence(__ATOMIC_SEQ_CST)

#define memcpy __builtin_memcpy
#define memset __builtin_memset
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
#define __clz(bits) ((bits) == 0 ? 32 : __builtin_clz(bits))
#define __clzll(bits) ((bits) == 0 ? 64 : __builtin_clzll(bits))
#define __umulhi(a, b) (static_cast<unsigned long>(a) * (b) >> 32)
#define __umul64hi(a, b) (static_cast<unsigned __int128>(a) * (b) >> 64)
#define __funnelshift_r(low, high, shift) ((static_cast<unsigned long>(high) << 32 | (low)) >> (shift) % 32)

struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

// The host forgives these, and a GPU faults.
template <typename T>
static T* standin_aligned(T* address) {
  if (reinterpret_cast<unsigned long>(address) % sizeof(T) != 0) standin_host->fail("a misaligned access");
  return address;
}

template <typename T, typename Update>
static T standin_update(T* target, Update update) {
  T old;
  __atomic_load(standin_aligned(target), &old, __ATOMIC_RELAXED);
  for (T next = update(old);
       !__atomic_compare_exchange(target, &old, &next, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);) {
    next = update(old);
  }
  return old;
}

#define __ldg(source) (*standin_aligned(source))
#define atomicAdd(target, value) standin_update(target, [=](auto old) { return old + (value); })
#define atomicOr(target, value) __atomic_fetch_or(standin_aligned(target), value, __ATOMIC_RELAXED)
#define atomicAnd(target, value) __atomic_fetch_and(standin_aligned(target), value, __ATOMIC_RELAXED)
#define atomicExch(target, value) __atomic_exchange_n(standin_aligned(target), value, __ATOMIC_RELAXED)
#define atomicMin(target, value) standin_update(target, [=](auto old) { return (value) < old ? (value) : old; })
#define atomicMax(target, value) standin_update(target, [=](auto old) { return (value) > old ? (value) : old; })
#define atomicCAS(target, expected, value) \
  standin_update(target, [=](auto old) { return old == (expected) ? (value) : old; })
