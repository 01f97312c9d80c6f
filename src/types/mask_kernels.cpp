#include <algorithm>
#include <cstring>

#include "common/simd.h"
#include "types/mask_bits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/mask_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void intersect_words(std::uint64_t* __restrict mask, const std::uint64_t* __restrict other, std::size_t word_count) {
  for (std::size_t i = 0; i < word_count; ++i) mask[i] &= other[i];
}

// expand_block() writes the rows of up to this many words, and returns their end.
constexpr std::size_t kBlockWords = 64;

#if HWY_TARGET == HWY_AVX3

using Rows = hn::Vec512<RowIndex>;
constexpr hn::Full512<RowIndex> kRowsTag;

HWY_INLINE RowIndex* store_selected(Rows candidates, __mmask16 selected, RowIndex* rows) {
  // Merging, because the zeroing form has a false dependency on some processors.
  _mm512_storeu_si512(rows, _mm512_mask_compress_epi32(candidates.raw, selected, candidates.raw));
  return rows + std::popcount(unsigned{selected});
}

RowIndex* expand_dense_block(const std::uint64_t* words, std::size_t word_count, RowIndex first_row, RowIndex* rows) {
  Rows candidates = hn::Iota(kRowsTag, 0) + hn::Set(kRowsTag, first_row);
  for (std::size_t i = 0; i < word_count; ++i) {
    const std::uint64_t word = words[i];
    for (int shift = 0; shift < 64; shift += 16) {
      rows = store_selected(candidates, static_cast<__mmask16>(word >> shift), rows);
      candidates += hn::Set(kRowsTag, 16);
    }
  }
  return rows;
}

// Lists the bytes that have any bit, each with its position above it, and then expands two of them at a time.
// No branch depends on a bit.
RowIndex* expand_sparse_block(const std::uint64_t* words, std::size_t word_count, RowIndex first_row, RowIndex* rows) {
  RowIndex listed[kBlockWords * 8 + 16];
  RowIndex* listed_end = listed;
  Rows positions = hn::ShiftLeft<11>(hn::Iota(kRowsTag, 0));
  for (std::size_t i = 0; i < word_count; i += 2) {
    const __m128i bytes = _mm_maskz_loadu_epi64(i + 1 < word_count ? 3 : 1, words + i);
    const Rows wide = {_mm512_maskz_cvtepu8_epi32(0xffff, bytes)};
    listed_end = store_selected(wide | positions, _mm_test_epi8_mask(bytes, bytes), listed_end);
    positions += hn::Set(kRowsTag, 16 << 11);
  }
  *listed_end = 0;

  const Rows bit_numbers = hn::Iota(kRowsTag, 0) & hn::Set(kRowsTag, 7);
  const Rows bits = hn::Set(kRowsTag, 1) << bit_numbers;
  const Rows first_rows = bit_numbers + hn::Set(kRowsTag, first_row);
  for (const RowIndex* next = listed; next < listed_end; next += 2) {
    const Rows pair = {_mm512_mask_set1_epi32(hn::Set(kRowsTag, next[0]).raw, 0xff00, static_cast<int>(next[1]))};
    rows = store_selected(hn::ShiftRight<8>(pair) + first_rows, hn::TestBit(pair, bits).raw, rows);
  }
  return rows;
}

RowIndex* expand_block(const std::uint64_t* words, std::size_t word_count, RowIndex first_row, RowIndex* rows) {
  constexpr int kDenseBitsInThreeWords = 28;
  std::uint64_t any = 0;
  for (std::size_t i = 0; i < word_count; ++i) any |= words[i];
  if (any == 0) return rows;
  const int sampled =
      std::popcount(words[0]) + std::popcount(words[word_count / 2]) + std::popcount(words[word_count - 1]);
  return (sampled >= kDenseBitsInThreeWords ? expand_dense_block : expand_sparse_block)(words, word_count, first_row,
                                                                                        rows);
}

#else

// Writes kAlways rows whether or not the word has them, since a branch on each bit would be mispredicted.
template <int kAlways>
HWY_INLINE RowIndex* expand_sparse_word(std::uint64_t word, RowIndex first_row, RowIndex* rows) {
  RowIndex* const end = rows + std::popcount(word);
  do {
#pragma GCC unroll 8
    for (int i = 0; i < kAlways; ++i) {
      RowIndex row = first_row + static_cast<RowIndex>(std::countr_zero(word));
      asm("" : "+r"(row));  // Keeps the stores scalar: assembling a vector from them is slower.
      *rows++ = row;
      word &= word - 1;
    }
  } while (word != 0);
  return end;
}

HWY_INLINE RowIndex* expand_dense_word(std::uint64_t word, RowIndex first_row, RowIndex* rows) {
  const hn::CappedTag<RowIndex, 8> d;
  const hn::Rebind<std::uint8_t, decltype(d)> d_bytes;
  auto first = hn::Set(d, first_row);
  for (int shift = 0; shift < 64; shift += 8) {
    const auto bits = static_cast<std::uint8_t>(word >> shift);
    for (std::size_t i = 0; i < 8; i += hn::Lanes(d)) {
      hn::StoreU(hn::PromoteTo(d, hn::LoadU(d_bytes, kSetBitPositions[bits].data() + i)) + first, d, rows + i);
    }
    rows += std::popcount(bits);
    first += hn::Set(d, 8);
  }
  return rows;
}

// Lists the words of a block that have any bit, and expands them in the way that suits their mean density.
RowIndex* expand_block(const std::uint64_t* words, std::size_t word_count, RowIndex first_row, RowIndex* rows) {
  std::uint64_t live = 0;
  std::size_t bit_count = 0;
  for (std::size_t i = word_count; i-- > 0;) {
    live = live * 2 + (words[i] != 0 ? 1 : 0);
    bit_count += std::popcount(words[i]);
  }
  const std::size_t live_count = std::popcount(live);
  constexpr std::size_t kDenseBitsPerWord = HWY_TARGET == HWY_SCALAR ? 64 : 6;
  const bool dense = bit_count > live_count * kDenseBitsPerWord;
  const bool mostly_single = bit_count * 4 <= live_count * 5;
  for (; live != 0; live &= live - 1) {
    const auto i = static_cast<RowIndex>(std::countr_zero(live));
    const RowIndex first = first_row + i * 64;
    rows = dense           ? expand_dense_word(words[i], first, rows)
           : mostly_single ? expand_sparse_word<2>(words[i], first, rows)
                           : expand_sparse_word<5>(words[i], first, rows);
  }
  return rows;
}

#endif

std::size_t expand_mask(const std::uint64_t* words, std::size_t row_count, RowIndex first_row, RowIndex* rows) {
  const std::size_t whole_words = row_count / 64;
  RowIndex* end = rows;
  for (std::size_t i = 0; i < whole_words; i += kBlockWords) {
    end =
        expand_block(words + i, std::min(kBlockWords, whole_words - i), first_row + static_cast<RowIndex>(i * 64), end);
  }
  if (row_count % 64 != 0) {
    const std::uint64_t last = word_of_rows(words, whole_words * 64, row_count);
    end = expand_block(&last, 1, first_row + static_cast<RowIndex>(whole_words * 64), end);
  }
  return static_cast<std::size_t>(end - rows);
}

void pack_bytes(const std::int8_t* bytes, std::size_t row_count, std::uint64_t* mask) {
  for (std::size_t first = 0; first < row_count; first += 64) {
    std::uint64_t word = 0;
#if HWY_TARGET == HWY_SCALAR
    for (std::size_t i = 0; i < 64; i += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, bytes + first + i, 8);
      word |= ((eight & 0x0101010101010101) * 0x0102040810204080) >> 56 << i;
    }
#else
    const hn::ScalableTag<std::int8_t> d;
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
      std::uint64_t bits = 0;
      hn::StoreMaskBits(d, hn::TestBit(hn::LoadU(d, bytes + first + i), hn::Set(d, 1)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      word |= bits << i;
    }
#endif
    mask[first / 64] = word & low_bits(row_count - first);
  }
}

void unpack_bytes(const std::uint64_t* words, std::size_t row_count, std::int8_t* bytes) {
  const auto* bits = reinterpret_cast<const std::uint8_t*>(words);
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t i = 0; i < row_count; i += 8) {
    const std::uint64_t spread = bits[i / 8] * std::uint64_t{0x0101010101010101} & 0x8040201008040201;
    const std::uint64_t eight = (spread + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101;
    std::memcpy(bytes + i, &eight, 8);
  }
#else
  const hn::ScalableTag<std::int8_t> d;
  for (std::size_t i = 0; i < row_count; i += hn::Lanes(d)) {
    hn::StoreU(hn::IfThenElseZero(hn::LoadMaskBits(d, bits + i / 8), hn::Set(d, 1)), d, bytes + i);
  }
#endif
}

void gather_words(const std::uint64_t* source, const RowIndex* rows, std::size_t count, std::uint64_t* destination) {
  for (std::size_t first = 0; first < count; first += 64) {
    std::uint64_t word = 0;
#pragma GCC unroll 4
    for (std::size_t i = std::min(count, first + 64); i > first; --i) {
      word = word * 2 + (source[rows[i - 1] / 64] >> (rows[i - 1] % 64) & 1);
    }
    destination[first / 64] = word;
  }
}

HWY_INLINE std::uint64_t extract_bits(std::uint64_t word, std::uint64_t mask) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  return _pext_u64(word, mask);
#else
  std::uint64_t result = 0;
  for (int i = 0; mask != 0; mask &= mask - 1, ++i) result |= (word >> std::countr_zero(mask) & 1) << i;
  return result;
#endif
}

void compress_words(const std::uint64_t* source, const std::uint64_t* mask, std::size_t row_count,
                    std::uint64_t* destination) {
  std::uint64_t pending = 0;
  std::size_t pending_count = 0;
  for (std::size_t first = 0; first < row_count; first += 64) {
    const std::uint64_t selected = word_of_rows(mask, first, row_count);
    const std::uint64_t bits = extract_bits(source[first / 64], selected);
    const std::size_t total = pending_count + std::popcount(selected);
    pending |= bits << pending_count;
    *destination = pending;
    destination += total / 64;
    pending = total >= 64 ? bits >> 1 >> (63 - pending_count) : pending;
    pending_count = total % 64;
  }
  *destination = pending;
}

}  // namespace
}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

void intersect_mask(std::uint64_t* mask, const std::uint64_t* other, std::size_t row_count) {
  if (other != nullptr) TIERCEL_SIMD_DISPATCH(intersect_words)(mask, other, mask_words(row_count));
}

std::size_t count_set_bits(const std::uint64_t* words, std::size_t row_count) {
  std::size_t count = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < row_count / 64; ++i) count += std::popcount(words[i]);
  return row_count % 64 == 0 ? count : count + std::popcount(word_of_rows(words, row_count / 64 * 64, row_count));
}

std::size_t mask_to_rows(const std::uint64_t* words, std::size_t row_count, RowIndex first_row, RowIndex* rows) {
  return TIERCEL_SIMD_DISPATCH(expand_mask)(words, row_count, first_row, rows);
}

void bytes_to_mask(const std::int8_t* bytes, std::size_t row_count, std::uint64_t* mask) {
  TIERCEL_SIMD_DISPATCH(pack_bytes)(bytes, row_count, mask);
}

void mask_to_bytes(const std::uint64_t* words, std::size_t row_count, std::int8_t* bytes) {
  TIERCEL_SIMD_DISPATCH(unpack_bytes)(words, row_count, bytes);
}

void gather_bits(const std::uint64_t* source, const RowIndex* rows, std::size_t count, std::uint64_t* destination) {
  TIERCEL_SIMD_DISPATCH(gather_words)(source, rows, count, destination);
}

void compress_bits(const std::uint64_t* source, const std::uint64_t* mask, std::size_t row_count,
                   std::uint64_t* destination) {
  TIERCEL_SIMD_DISPATCH(compress_words)(source, mask, row_count, destination);
}

}  // namespace tiercel
#endif
