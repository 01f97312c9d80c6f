// Filling, converting and measuring arrays.
#include <algorithm>
#include <cstring>

#include "common/simd.h"
#include "types/mask_bits.h"
#include "types/vector.h"
#include "types/vector_arrays.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/vector_lane_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kPatternBytes = 64;

void repeat_pattern(const std::byte* __restrict pattern, std::size_t bytes, std::byte* __restrict to) {
  const hn::ScalableTag<std::uint64_t> d;
  std::size_t done = 0;
  for (; done + kPatternBytes <= bytes; done += kPatternBytes) {
    if constexpr (HWY_TARGET == HWY_SCALAR) {
      std::memcpy(to + done, pattern, kPatternBytes);
    } else {
      for (std::size_t i = 0; i < kPatternBytes; i += hn::Lanes(d) * 8) {
        hn::StoreU(hn::LoadU(d, reinterpret_cast<const std::uint64_t*>(pattern)), d,
                   reinterpret_cast<std::uint64_t*>(to + done + i));
      }
    }
  }
  std::memcpy(to + done, pattern, bytes - done);
}

template <typename From, typename To>
void convert_values(const From* __restrict from, std::size_t count, To* __restrict to) {
  // The compiler vectorizes a 128-bit lane only when it is spelled as two halves.
  using Half [[gnu::may_alias]] = std::int64_t;
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (sizeof(From) > sizeof(To) && sizeof(From) == 16) {
      to[i] = static_cast<To>(reinterpret_cast<const Half*>(from)[2 * i]);
    } else if constexpr (sizeof(From) < sizeof(To) && sizeof(To) == 16) {
      reinterpret_cast<Half*>(to)[2 * i] = from[i];
      reinterpret_cast<Half*>(to)[2 * i + 1] = std::int64_t{from[i]} >> 63;
    } else {
      to[i] = static_cast<To>(from[i]);
    }
  }
}

template <typename From>
void convert_from(const From* from, std::size_t count, Lane lane, void* to) {
  switch (lane) {
    case Lane::kInt8:
      return convert_values(from, count, static_cast<std::int8_t*>(to));
    case Lane::kInt16:
      return convert_values(from, count, static_cast<std::int16_t*>(to));
    case Lane::kInt32:
      return convert_values(from, count, static_cast<std::int32_t*>(to));
    case Lane::kInt64:
      return convert_values(from, count, static_cast<std::int64_t*>(to));
    default:
      return convert_values(from, count, static_cast<Int128*>(to));
  }
}

template <typename T>
IntegerRange measure_values(const T* values, const std::uint64_t* validity, std::size_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::size_t kLanes = hn::MaxLanes(d);
  auto least = hn::Set(d, hwy::LimitsMax<T>());
  auto greatest = hn::Set(d, hwy::LimitsMin<T>());
  for (std::size_t first = 0; first < count; first += 64) {
    const std::uint64_t valid = validity == nullptr ? low_bits(count - first) : word_of_rows(validity, first, count);
    if (valid == ~std::uint64_t{0}) {
      auto word_least = hn::LoadU(d, values + first);
      auto word_greatest = word_least;
      for (std::size_t i = kLanes; i < 64; i += kLanes) {
        word_least = hn::Min(word_least, hn::LoadU(d, values + first + i));
        word_greatest = hn::Max(word_greatest, hn::LoadU(d, values + first + i));
      }
      least = hn::Min(least, word_least);
      greatest = hn::Max(greatest, word_greatest);
      continue;
    }
    for (std::size_t i = 0; i < 64 && first + i < count; i += kLanes) {
      const std::uint64_t bits = valid >> i;
      const auto present = hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits));
      const auto loaded = hn::LoadU(d, values + first + i);
      least = hn::IfThenElse(present, hn::Min(least, loaded), least);
      greatest = hn::IfThenElse(present, hn::Max(greatest, loaded), greatest);
    }
  }
  T leasts[kLanes];
  T greatests[kLanes];
  hn::StoreU(least, d, leasts);
  hn::StoreU(greatest, d, greatests);
  T min = leasts[0];
  T max = greatests[0];
  for (std::size_t i = 0; i < kLanes; ++i) {
    min = leasts[i] < min ? leasts[i] : min;
    max = greatests[i] > max ? greatests[i] : max;
  }
  return min > max ? IntegerRange{kInt128Max, kInt128Min} : IntegerRange{min, max};
}

template <>
IntegerRange measure_values(const Int128* values, const std::uint64_t* validity, std::size_t count) {
  IntegerRange range = {kInt128Max, kInt128Min};
  for (std::size_t i = 0; i < count; ++i) {
    if (validity == nullptr || test_bit(validity, i)) range = range.unite({values[i], values[i]});
  }
  return range;
}

}  // namespace
}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

void fill_array(const void* value, std::size_t width, std::size_t count, void* destination) {
  alignas(64) std::byte pattern[HWY_STATIC_DISPATCH(kPatternBytes)];
  dispatch_width(width, [&](auto size) {
    for (std::size_t i = 0; i < sizeof(pattern); i += size) std::memcpy(pattern + i, value, size);
  });
  TIERCEL_SIMD_DISPATCH(repeat_pattern)(pattern, count * width, static_cast<std::byte*>(destination));
}

void convert_array(const void* source, Lane source_lane, std::size_t count, Lane lane, void* destination) {
  if (count == 0) return;
  if (source_lane == lane) {
    std::memcpy(destination, source, count * lane_bytes(lane));
    return;
  }
  dispatch_integer_lane(source_lane, [&]<typename From>(From) {
    TIERCEL_SIMD_DISPATCH(convert_from<From>)(static_cast<const From*>(source), count, lane, destination);
  });
}

IntegerRange measure_array(const void* values, Lane lane, const std::uint64_t* validity, std::size_t count) {
  return dispatch_integer_lane(lane, [&]<typename T>(T) {
    return TIERCEL_SIMD_DISPATCH(measure_values<T>)(static_cast<const T*>(values), validity, count);
  });
}

}  // namespace tiercel
#endif
