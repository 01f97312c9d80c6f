#include "formats/parquet/decoding_kernels.h"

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

void join_byte_streams(const char* streams, std::size_t stride, std::size_t count, std::size_t width, char* out) {
  TIERCEL_SIMD_DISPATCH(join_streams)(streams, stride, count, width, out);
}

}  // namespace tiercel::parquet
#endif
