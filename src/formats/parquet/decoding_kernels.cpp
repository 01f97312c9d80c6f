#include "formats/parquet/decoding_kernels.h"

#include <algorithm>
#include <limits>

#include "common/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/parquet/decoding_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::parquet::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void unpack_each(const char* packed, std::size_t first, std::size_t count, unsigned width, std::int32_t* out) {
  const std::uint64_t mask = (std::uint64_t{1} << width) - 1;
  for (std::size_t i = 0, bit = first * width; i < count; ++i, bit += width) {
    out[i] = static_cast<std::int32_t>(load<std::uint64_t>(packed + bit / 8) >> bit % 8 & mask);
  }
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
// Eight values take `width` bytes, at most 16: one shuffle brings each value's bytes to its lane.
void unpack_groups(const char* packed, std::size_t group_count, unsigned width, std::int32_t* out) {
  const hn::FixedTag<std::uint32_t, 8> lanes;
  const hn::Repartition<std::uint8_t, decltype(lanes)> bytes;
  const auto first_bits = hn::Mul(hn::Iota(lanes, 0), hn::Set(lanes, width));
  const auto first_bytes = hn::Mul(hn::ShiftRight<3>(first_bits), hn::Set(lanes, 0x01010101));
  const auto shuffle = hn::And(hn::Add(first_bytes, hn::Set(lanes, 0x03020100)), hn::Set(lanes, 0x0f0f0f0f));
  const auto shifts = hn::And(first_bits, hn::Set(lanes, 7));
  const auto mask = hn::Set(lanes, (1U << width) - 1);
  for (std::size_t group = 0; group < group_count; ++group) {
    const auto source = hn::LoadDup128(bytes, reinterpret_cast<const std::uint8_t*>(packed) + group * width);
    const auto values = hn::And(hn::Shr(hn::TableLookupBytes(source, shuffle), shifts), mask);
    hn::StoreU(values, lanes, reinterpret_cast<std::uint32_t*>(out) + group * 8);
  }
}
#endif

void unpack(const char* packed, std::size_t first, std::size_t count, unsigned width, std::int32_t* out) {
  std::size_t done = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  if (width <= 16 && count >= 8) {
    done = (0 - first) % 8;
    unpack_each(packed, first, done, width, out);
    const std::size_t group_count = (count - done) / 8;
    unpack_groups(packed + (first + done) / 8 * width, group_count, width, out + done);
    done += group_count * 8;
  }
#endif
  unpack_each(packed, first + done, count - done, width, out + done);
}

template <typename T>
void unpack_narrow(const char* packed, std::size_t first, std::size_t count, unsigned width, T* __restrict out) {
#if HWY_TARGET == HWY_AVX3
  // One deposit spreads a word's worth of values over their lanes. Earlier processors may be slow at it.
  constexpr std::size_t kWordValues = 8 / sizeof(T);
  if (first % 8 == 0) {
    const std::uint64_t lanes = ((std::uint64_t{1} << width) - 1) * (~std::uint64_t{0} / std::make_unsigned_t<T>(-1));
    const std::size_t word_count = count / kWordValues;
#pragma GCC unroll 4
    for (std::size_t word = 0, bit = first * width; word < word_count; ++word, bit += kWordValues * width) {
      const std::uint64_t spread =
          _pdep_u64(load<std::uint64_t>(packed + bit / 8) >> (sizeof(T) == 1 ? 0 : bit % 8), lanes);
      std::memcpy(out + word * kWordValues, &spread, 8);
    }
    first += word_count * kWordValues;
    count -= word_count * kWordValues;
    out += word_count * kWordValues;
  }
#endif
  constexpr std::size_t kBlockValues = 512;
  HWY_ALIGN std::int32_t block[kBlockValues];
  for (std::size_t done = 0; done < count; done += kBlockValues) {
    const std::size_t taken = std::min(kBlockValues, count - done);
    unpack(packed, first + done, taken, width, block);
    for (std::size_t i = 0; i < taken; ++i) out[done + i] = static_cast<T>(block[i]);
  }
}

template <typename From, typename To>
IntegerRange narrow_values(const char* __restrict bytes, std::size_t count, void* __restrict out) {
  From least = std::numeric_limits<From>::max();
  From greatest = std::numeric_limits<From>::min();
  for (std::size_t i = 0; i < count; ++i) {
    const auto value = load<From>(bytes + i * sizeof(From));
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
    static_cast<To*>(out)[i] = static_cast<To>(value);
  }
  return {least, greatest};
}

template <typename From>
IntegerRange narrow_from(const char* bytes, std::size_t count, Lane lane, void* out) {
  if (lane == Lane::kInt8) return narrow_values<From, std::int8_t>(bytes, count, out);
  if (lane == Lane::kInt16) return narrow_values<From, std::int16_t>(bytes, count, out);
  if (lane == Lane::kInt32) return narrow_values<From, std::int32_t>(bytes, count, out);
  return narrow_values<From, From>(bytes, count, out);
}

std::uint8_t unite_bits(const char* bytes, std::size_t count) {
  std::uint8_t bits = 0;
  for (std::size_t i = 0; i < count; ++i) bits |= static_cast<std::uint8_t>(bytes[i]);
  return bits;
}

HWY_INLINE void interleave(const char* __restrict streams, std::size_t stride, std::size_t count, std::size_t width,
                           char* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < width; ++k) out[i * width + k] = streams[k * stride + i];
  }
}

// The loop vectorizes where the width is a constant.
void join_streams(const char* streams, std::size_t stride, std::size_t count, std::size_t width, char* out) {
  if (width == 4) return interleave(streams, stride, count, 4, out);
  if (width == 8) return interleave(streams, stride, count, 8, out);
  interleave(streams, stride, count, width, out);
}

}  // namespace tiercel::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel::parquet {

void unpack_bits(const char* packed, std::size_t first, std::size_t count, unsigned width, std::int32_t* out) {
  TIERCEL_SIMD_DISPATCH(unpack)(packed, first, count, width, out);
}

void unpack_bits(const char* packed, std::size_t first, std::size_t count, unsigned width, std::int16_t* out) {
  TIERCEL_SIMD_DISPATCH(unpack_narrow<std::int16_t>)(packed, first, count, width, out);
}

void unpack_bits(const char* packed, std::size_t first, std::size_t count, unsigned width, std::int8_t* out) {
  TIERCEL_SIMD_DISPATCH(unpack_narrow<std::int8_t>)(packed, first, count, width, out);
}

IntegerRange narrow_integers(const char* bytes, std::size_t width, std::size_t count, Lane lane, void* out) {
  if (width == 4) return TIERCEL_SIMD_DISPATCH(narrow_from<std::int32_t>)(bytes, count, lane, out);
  return TIERCEL_SIMD_DISPATCH(narrow_from<std::int64_t>)(bytes, count, lane, out);
}

bool is_ascii(std::string_view bytes) { return TIERCEL_SIMD_DISPATCH(unite_bits)(bytes.data(), bytes.size()) < 0x80; }

void join_byte_streams(const char* streams, std::size_t stride, std::size_t count, std::size_t width, char* out) {
  TIERCEL_SIMD_DISPATCH(join_streams)(streams, stride, count, width, out);
}

}  // namespace tiercel::parquet
#endif
