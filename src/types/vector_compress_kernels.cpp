#include <algorithm>
#include <cstring>

#include "common/simd.h"
#include "types/mask_bits.h"
#include "types/vector_arrays.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/vector_compress_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace {

// compress_group() packs the selected values of kGroupRows rows, and may write a whole register. Highway 1.0.3 has no
// quick form for bytes, for 16-bit lanes without VBMI2, or for 16-byte values.
#if HWY_TARGET == HWY_AVX3

template <std::size_t kWidth>
constexpr std::size_t kGroupRows = 64 / std::max<std::size_t>(kWidth, 4);

template <std::size_t kWidth>
HWY_INLINE void compress_group(const std::byte* from, unsigned bits, std::byte* to) {
  if constexpr (kWidth == 1) {
    const __m512i wide = _mm512_maskz_cvtepu8_epi32(0xffff, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                     _mm512_maskz_cvtepi32_epi8(0xffff, _mm512_mask_compress_epi32(wide, bits, wide)));
  } else if constexpr (kWidth == 2) {
    const __m512i wide =
        _mm512_maskz_cvtepu16_epi32(0xffff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm512_maskz_cvtepi32_epi16(0xffff, _mm512_mask_compress_epi32(wide, bits, wide)));
  } else if constexpr (kWidth == 4) {
    const __m512i values = _mm512_loadu_si512(from);
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(values, bits, values));
  } else {
    const __m512i values = _mm512_loadu_si512(from);
    const unsigned lanes = kWidth == 8 ? bits : _pdep_u32(bits, 0x55) * 3;
    _mm512_storeu_si512(to, _mm512_mask_compress_epi64(values, lanes, values));
  }
}

#elif HWY_TARGET == HWY_AVX2

template <std::size_t kWidth>
constexpr std::size_t kGroupRows = kWidth == 16  ? 1
                                   : kWidth == 8 ? 4
                                                 : 8;

template <std::size_t kWidth>
HWY_INLINE void compress_group(const std::byte* from, unsigned bits, std::byte* to) {
  const unsigned lanes = kWidth == 8 ? _pdep_u32(bits, 0x55) * 3 : bits;
  const __m128i positions = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(kSetBitPositions[lanes].data()));
  if constexpr (kWidth == 1) {
    const __m128i values = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from));
    _mm_storel_epi64(reinterpret_cast<__m128i*>(to), _mm_shuffle_epi8(values, positions));
  } else if constexpr (kWidth == 2) {
    const __m128i low_bytes = _mm_add_epi8(positions, positions);
    const __m128i both_bytes = _mm_unpacklo_epi8(low_bytes, _mm_add_epi8(low_bytes, _mm_set1_epi8(1)));
    const __m128i values = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm_shuffle_epi8(values, both_bytes));
  } else if constexpr (kWidth <= 8) {
    const __m256i values = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm256_permutevar8x32_epi32(values, _mm256_cvtepu8_epi32(positions)));
  } else {
    std::memcpy(to, from, kWidth);
  }
}

#else

template <std::size_t kWidth>
constexpr std::size_t kGroupRows = 1;

template <std::size_t kWidth>
HWY_INLINE void compress_group(const std::byte* from, unsigned /*bits*/, std::byte* to) {
  std::memcpy(to, from, kWidth);
}

#endif

template <std::size_t kWidth>
HWY_INLINE std::byte* compress_word(const std::byte* from, std::uint64_t word, std::size_t row_count, std::byte* to) {
  constexpr std::size_t kRows = kGroupRows<kWidth>;
  if constexpr (kRows == 1) {
    for (; word != 0; word &= word - 1, to += kWidth)
      compress_group<kWidth>(from + std::countr_zero(word) * kWidth, 1, to);
  } else {
#pragma GCC unroll 8
    for (std::size_t row = 0; row < row_count; row += kRows) {
      const auto bits = static_cast<unsigned>(word >> row & low_bits(kRows));
      compress_group<kWidth>(from + row * kWidth, bits, to);
      to += std::popcount(bits) * kWidth;
    }
  }
  return to;
}

template <std::size_t kWidth>
void compress_values(const std::byte* from, const std::uint64_t* mask, std::size_t row_count, std::byte* to) {
  std::size_t first = 0;
  for (; first + 64 <= row_count; first += 64) {
    if (mask[first / 64] != 0) to = compress_word<kWidth>(from + first * kWidth, mask[first / 64], 64, to);
  }
  if (first < row_count) {
    compress_word<kWidth>(from + first * kWidth, word_of_rows(mask, first, row_count), row_count - first, to);
  }
}

}  // namespace
}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

void compress_array(const void* source, std::size_t width, const std::uint64_t* mask, std::size_t row_count,
                    void* destination) {
  dispatch_width(width, [&](auto size) {
    TIERCEL_SIMD_DISPATCH(compress_values<size()>)(static_cast<const std::byte*>(source), mask, row_count,
                                                   static_cast<std::byte*>(destination));
  });
}

}  // namespace tiercel
#endif
