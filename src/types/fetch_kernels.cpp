#include "types/fetch_kernels.h"

#include <algorithm>
#include <cstring>

#include "common/simd.h"
#include "types/mask_bits.h"
#include "types/vector_arrays.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace tiercel {
namespace {

#if defined(__x86_64__)
// Highway 1.0.3 has these instructions only in a target that cannot be chosen safely, so they are written out.
#define TIERCEL_VBMI2 __attribute__((target("avx512f,avx512bw,avx512vbmi2,bmi2")))

bool has_vbmi2() { return simd_level() == SimdLevel::kAvx512 && __builtin_cpu_supports("avx512vbmi2"); }

TIERCEL_VBMI2 std::size_t list_rows_vbmi2(const std::uint64_t* mask, std::size_t row_count, RowIndex first_row,
                                          RowIndex* rows) {
  const __m512i positions =
      _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                       0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
  __m512i first = _mm512_set1_epi32(static_cast<int>(first_row));
  std::size_t count = 0;
  for (std::size_t word = 0; word < mask_words(row_count); ++word) {
    __m512i packed = _mm512_mask_compress_epi8(positions, mask[word], positions);
    const std::size_t end = count + static_cast<std::size_t>(std::popcount(mask[word]));
    do {
      const __m512i offsets = _mm512_maskz_cvtepu8_epi32(0xffff, _mm512_maskz_extracti32x4_epi32(0xf, packed, 0));
      _mm512_storeu_si512(rows + count, _mm512_add_epi32(offsets, first));
      packed = _mm512_maskz_alignr_epi32(0xffff, packed, packed, 4);
      count += 16;
    } while (count < end);
    count = end;
    first = _mm512_add_epi32(first, _mm512_set1_epi32(64));
  }
  return count;
}

// The merging forms are used because the zeroing ones have a false dependency on some processors.
template <std::size_t kWidth>
TIERCEL_VBMI2 void stream_rows_vbmi2(const std::byte* values, const std::uint64_t* mask, std::size_t row_count,
                                     std::byte* out) {
  constexpr std::size_t kLanes = 64 / kWidth;
  const std::size_t whole_words = row_count / 64;
  for (std::size_t word = 0; word < whole_words; ++word) {
    for (std::size_t lane = 0; lane < 64; lane += kLanes, values += 64) {
      __builtin_prefetch(values + kPrefetchBytes);
      const std::uint64_t bits = mask[word] >> lane & low_bits(kLanes);
      const __m512i all = _mm512_loadu_si512(values);
      _mm512_storeu_si512(out, kWidth == 1   ? _mm512_mask_compress_epi8(all, bits, all)
                               : kWidth == 2 ? _mm512_mask_compress_epi16(all, bits, all)
                               : kWidth == 4 ? _mm512_mask_compress_epi32(all, bits, all)
                                             : _mm512_mask_compress_epi64(all, bits, all));
      out += static_cast<std::size_t>(std::popcount(bits)) * kWidth;
    }
  }
  if (row_count % 64 != 0) compress_array(values, kWidth, mask + whole_words, row_count % 64, out);
}
#else
bool has_vbmi2() { return false; }
#endif

}  // namespace

bool is_sparse(std::size_t width, std::size_t selected_count, std::size_t row_count) {
  // Without VBMI2, narrow values are compressed no faster than those of four bytes.
  if (width < 4 && !has_vbmi2()) width = 4;
  return selected_count * (kCacheLineBytes * 3 / 2) < row_count * width;
}

std::size_t list_rows(const std::uint64_t* mask, std::size_t row_count, RowIndex first_row, RowIndex* rows) {
#if defined(__x86_64__)
  if (has_vbmi2()) return list_rows_vbmi2(mask, row_count, first_row, rows);
#endif
  return mask_to_rows(mask, row_count, first_row, rows);
}

void fetch_rows(const void* values, std::size_t width, const RowIndex* rows, std::size_t count, void* out) {
  // About as many misses as a core can have in flight.
  constexpr std::size_t kAheadRows = 128;
  dispatch_width(width, [=](auto size) {
    const auto* from = static_cast<const std::byte*>(values);
    auto* to = static_cast<std::byte*>(out);
    const std::size_t ahead = std::min(kAheadRows, count);
    for (std::size_t i = 0; i < ahead; ++i) __builtin_prefetch(from + rows[i] * size);
    for (std::size_t i = ahead; i < count; ++i) {
      __builtin_prefetch(from + rows[i] * size);
      std::memcpy(to + (i - ahead) * size, from + rows[i - ahead] * size, size);
    }
  });
  const std::size_t done = count - std::min(kAheadRows, count);
  gather_array(values, width, rows + done, count - done, static_cast<std::byte*>(out) + done * width);
}

void stream_rows(const void* values, std::size_t width, const std::uint64_t* mask, std::size_t row_count, void* out) {
  const auto* from = static_cast<const std::byte*>(values);
  auto* to = static_cast<std::byte*>(out);
#if defined(__x86_64__)
  if (width <= 8 && has_vbmi2()) {
    return dispatch_width(width, [&](auto size) {
      if constexpr (size() <= 8) stream_rows_vbmi2<size()>(from, mask, row_count, to);
    });
  }
#endif
  const std::size_t slice_rows = 1024 / width;  // A longer burst of prefetches stalls.
  for (std::size_t first = 0; first < row_count; first += slice_rows) {
    const std::size_t count = std::min(slice_rows, row_count - first);
    prefetch_ahead_of(from + first * width, count * width);
    compress_array(from + first * width, width, mask + first / 64, count, to);
    to += count_set_bits(mask + first / 64, count) * width;
  }
}

const std::uint64_t* select_validity(const std::uint64_t* validity, const RowSelection& selection, Arena& arena) {
  if (validity == nullptr) return nullptr;
  if (selection.first % 64 == 0 && selection.contiguous()) return validity + selection.first / 64;
  auto* result = arena.allocate<std::uint64_t>(mask_words(selection.count));
  if (selection.first % 64 == 0 && selection.rows == nullptr) {
    compress_bits(validity + selection.first / 64, selection.mask, selection.extent, result);
  } else {
    gather_bits(validity, selected_rows(selection, arena), selection.count, result);
  }
  return result;
}

}  // namespace tiercel
