#include "storage/disk/bit_packing_kernels.h"

#include <algorithm>
#include <limits>
#include <span>

#include "common/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/disk/bit_packing_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {

constexpr std::size_t kRowBytes = 64;

// The compiler cuts a row into as many registers as the target needs, so the format is the same on all of them.
template <typename T>
struct Row {
  typedef T Type __attribute__((vector_size(kRowBytes)));  // NOLINT(modernize-use-using): an alias loses the attribute.
  static constexpr std::size_t kLanes = kRowBytes / sizeof(T);
  static constexpr unsigned kBits = sizeof(T) * 8;
};

template <typename T>
HWY_NOINLINE IntegerSpread spread_of(const T* values, std::size_t count) {
  using Unsigned = std::make_unsigned_t<T>;
  T min = values[0];
  T max = values[0];
  T min_step = count == 1 ? 0 : std::numeric_limits<T>::max();
  T max_step = count == 1 ? 0 : std::numeric_limits<T>::min();
  std::uint32_t changes = 0;
  for (std::size_t i = 1; i < count; ++i) {
    const auto step = static_cast<T>(static_cast<Unsigned>(values[i]) - static_cast<Unsigned>(values[i - 1]));
    min = std::min(min, values[i]);
    max = std::max(max, values[i]);
    min_step = std::min(min_step, step);
    max_step = std::max(max_step, step);
    changes += step != 0;
  }
  return {min, max, min_step, max_step, std::size_t{changes} + 1};
}

template <typename T>
HWY_NOINLINE void pack(const T* values, std::size_t count, T base, unsigned bit_count, std::byte* packed) {
  using Lanes = typename Row<T>::Type;
  Lanes pending = {};
  unsigned pending_bits = 0;
  for (std::size_t first = 0; first < count; first += Row<T>::kLanes) {
    Lanes row;
    if (count - first >= Row<T>::kLanes) [[likely]] {
      std::memcpy(&row, values + first, kRowBytes);
    } else {
      T last[Row<T>::kLanes];
      std::fill(std::copy(values + first, values + count, last), std::end(last), base);
      std::memcpy(&row, last, kRowBytes);
    }
    row -= base;
    pending |= row << static_cast<T>(pending_bits);
    pending_bits += bit_count;
    if (pending_bits < Row<T>::kBits) continue;
    std::memcpy(std::exchange(packed, packed + kRowBytes), &pending, kRowBytes);
    pending_bits -= Row<T>::kBits;
    pending = pending_bits == 0 ? Lanes{} : row >> static_cast<T>(bit_count - pending_bits);
  }
  if (pending_bits != 0) std::memcpy(packed, &pending, kRowBytes);
}

template <typename T>
HWY_NOINLINE void unpack(const std::byte* packed, std::size_t count, T base, unsigned bit_count, T* values) {
  using Lanes = typename Row<T>::Type;
  const auto mask = static_cast<T>(std::numeric_limits<T>::max() >> (Row<T>::kBits - bit_count));
  for (std::size_t first = 0, bit = 0; first < count; first += Row<T>::kLanes, bit += bit_count) {
    const std::byte* source = packed + bit / Row<T>::kBits * kRowBytes;
    const unsigned shift = bit % Row<T>::kBits;
    Lanes row;
    std::memcpy(&row, source, kRowBytes);
    row >>= static_cast<T>(shift);
    if (shift + bit_count > Row<T>::kBits) {
      Lanes next;
      std::memcpy(&next, source + kRowBytes, kRowBytes);
      row |= next << static_cast<T>(Row<T>::kBits - shift);
    }
    row = (row & mask) + base;
    std::memcpy(values + first, &row, kRowBytes);
  }
}

template <typename T>
HWY_NOINLINE void subtract_neighbours(const T* __restrict values, std::size_t count, T* __restrict steps) {
  for (std::size_t i = 1; i < count; ++i) steps[i] = static_cast<T>(values[i] - values[i - 1]);
}

template <typename Visit>
void dispatch_unsigned(Lane lane, const Visit& visit) {
  dispatch_integer_lane(lane, [&]<typename T>(T) {
    if constexpr (sizeof(T) <= 8) visit(std::make_unsigned_t<T>{});
  });
}

IntegerSpread spread_kernel(const Vector& values, std::size_t count) {
  IntegerSpread spread = {};
  dispatch_unsigned(values.lane,
                    [&]<typename T>(T) { spread = spread_of(values.values<std::make_signed_t<T>>(), count); });
  return spread;
}

void pack_kernel(const Vector& values, std::size_t count, std::int64_t base, unsigned bit_count, std::byte* packed) {
  dispatch_unsigned(values.lane,
                    [&]<typename T>(T) { pack(values.values<T>(), count, static_cast<T>(base), bit_count, packed); });
}

void unpack_kernel(const std::byte* packed, std::size_t count, std::int64_t base, unsigned bit_count, Lane lane,
                   void* values) {
  dispatch_unsigned(lane, [&]<typename T>(T) {
    if (bit_count == 0) {
      std::fill_n(static_cast<T*>(values), count, static_cast<T>(base));
    } else {
      unpack(packed, count, static_cast<T>(base), bit_count, static_cast<T*>(values));
    }
  });
}

void steps_kernel(const Vector& values, std::size_t count, std::int64_t first_step, void* steps) {
  dispatch_unsigned(values.lane, [&]<typename T>(T) {
    *static_cast<T*>(steps) = static_cast<T>(first_step);
    subtract_neighbours(values.values<T>(), count, static_cast<T*>(steps));
  });
}

void sum_kernel(Lane lane, std::size_t count, std::int64_t start, void* steps) {
  dispatch_unsigned(lane, [&]<typename T>(T) {
    auto sum = static_cast<T>(start);
    for (T& step : std::span(static_cast<T*>(steps), count)) step = sum += step;
  });
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

IntegerSpread measure_spread(Vector values, std::size_t count) {
  return TIERCEL_SIMD_DISPATCH(spread_kernel)(values, count);
}

std::size_t packed_bytes(Lane lane, std::size_t count, unsigned bit_count) {
  constexpr std::size_t kRowBytes = HWY_NAMESPACE::kRowBytes;
  const std::size_t value_rows = (count * lane_bytes(lane) + kRowBytes - 1) / kRowBytes;
  const std::size_t lane_bits = lane_bytes(lane) * 8;
  return (value_rows * bit_count + lane_bits - 1) / lane_bits * kRowBytes;
}

void pack_bits(Vector values, std::size_t count, std::int64_t base, unsigned bit_count, std::byte* packed) {
  if (bit_count != 0) TIERCEL_SIMD_DISPATCH(pack_kernel)(values, count, base, bit_count, packed);
}

void unpack_bits(const std::byte* packed, std::size_t count, std::int64_t base, unsigned bit_count, Lane lane,
                 void* values) {
  TIERCEL_SIMD_DISPATCH(unpack_kernel)(packed, count, base, bit_count, lane, values);
}

void take_steps(Vector values, std::size_t count, std::int64_t first_step, void* steps) {
  TIERCEL_SIMD_DISPATCH(steps_kernel)(values, count, first_step, steps);
}

void sum_steps(Lane lane, std::size_t count, std::int64_t start, void* steps) {
  TIERCEL_SIMD_DISPATCH(sum_kernel)(lane, count, start, steps);
}

}  // namespace tiercel
#endif
