#include "execution/sort/sort_kernels.h"

#include <algorithm>

#include "common/simd.h"
#include "execution/sort/order_key.h"
#include "types/mask_bits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "execution/sort/sort_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
void append_numbers(const T* __restrict values, std::size_t count, Int128 base, unsigned low_bit, unsigned bit_count,
                    std::uint64_t* __restrict words) {
  using Unsigned = std::conditional_t<sizeof(T) == 16, UInt128, std::uint64_t>;
  const std::uint64_t field = low_bits(bit_count);
  for (std::size_t i = 0; i < count; ++i) {
    const Unsigned distance = static_cast<Unsigned>(order_key(values[i])) - static_cast<Unsigned>(base);
    words[i] = words[i] << bit_count | (static_cast<std::uint64_t>(distance >> low_bit) & field);
  }
}

void append_texts(const StringRef* __restrict values, std::size_t count, std::size_t first_bit, unsigned bit_count,
                  std::uint64_t* __restrict words) {
  constexpr std::size_t kPrefetchRows = 64;
  const std::size_t first_byte = first_bit / 8;
  for (std::size_t i = 0; i < count; ++i) {
    __builtin_prefetch(values[std::min(i + kPrefetchRows, count - 1)].data() + std::min<std::size_t>(first_byte, 64));
    // Near the end of a string, this loads its last eight bytes and shifts out those that come too early.
    const std::size_t position = std::min(first_byte, std::max(values[i].size(), StringRef::kInlineBytes) - 8);
    const std::size_t early_bits = first_bit - position * 8;
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, values[i].data() + position, 8);
    const std::uint64_t bits = __builtin_bswap64(bytes) << (early_bits & 63) & -std::uint64_t{early_bits < 64};
    words[i] = words[i] << bit_count | bits >> (64 - bit_count);
  }
}

void append_rows(const RowIndex* __restrict rows, std::size_t count, std::uint64_t inverted_bits, unsigned row_bits,
                 std::uint64_t* __restrict words) {
  for (std::size_t i = 0; i < count; ++i) words[i] = (words[i] ^ inverted_bits) << row_bits | rows[i];
}

// Several searches in step, so that their loads overlap. The children of tree[n] are tree[2n] and tree[2n + 1].
template <std::size_t kWords>
HWY_INLINE void descend(const std::uint64_t* tree, std::size_t leaf_count, const std::uint64_t* words,
                        std::uint16_t* buckets) {
  std::size_t nodes[kWords];
  std::fill_n(nodes, kWords, 1);
  while (nodes[0] < leaf_count) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kWords; ++i) {
      nodes[i] += nodes[i] + (tree[nodes[i]] < words[i] ? 1 : 0);
      asm("" : "+r"(nodes[i]));  // Keeps the searches scalar: gathering the splitters into vectors is slower.
    }
  }
  for (std::size_t i = 0; i < kWords; ++i) buckets[i] = static_cast<std::uint16_t>(nodes[i] - leaf_count);
}

void find_buckets(const std::uint64_t* words, std::size_t count, std::span<const std::uint64_t> splitters,
                  std::uint16_t* buckets) {
  std::uint64_t tree[kMaxSplitters];
  const std::size_t leaf_count = splitters.size();
  for (std::size_t rank = 1; rank < leaf_count; ++rank) {
    tree[(leaf_count + rank) >> (std::countr_zero(rank) + 1)] = splitters[rank - 1];
  }
  std::size_t i = 0;
  for (; i + 8 <= count; i += 8) descend<8>(tree, leaf_count, words + i, buckets + i);
  for (; i < count; ++i) descend<1>(tree, leaf_count, words + i, buckets + i);
}

constexpr hn::ScalableTag<std::uint64_t> kWordTag;
constexpr std::size_t kWordLanes = hn::MaxLanes(kWordTag);
constexpr std::size_t kMaxRankedWords = std::max<std::size_t>(4 * kWordLanes, 12);

// Finds the place of each word by counting the smaller ones, which takes no branch that depends on them.
template <std::size_t kVectors>
HWY_INLINE void rank_words(const std::uint64_t* source, std::size_t count, std::size_t first, std::uint64_t* ranks) {
  hn::Vec<decltype(kWordTag)> words[kVectors];
  hn::Vec<decltype(kWordTag)> smaller[kVectors];
  for (std::size_t v = 0; v < kVectors; ++v) {
    words[v] = hn::LoadU(kWordTag, source + first + v * kWordLanes);
    smaller[v] = hn::Zero(kWordTag);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const auto other = hn::Set(kWordTag, source[i]);
    for (std::size_t v = 0; v < kVectors; ++v) smaller[v] -= hn::VecFromMask(kWordTag, other < words[v]);
  }
  for (std::size_t v = 0; v < kVectors; ++v) hn::StoreU(smaller[v], kWordTag, ranks + first + v * kWordLanes);
}

HWY_INLINE void sort_few_words(const std::uint64_t* source, std::size_t count, std::uint64_t* destination) {
  std::uint64_t ranks[kMaxRankedWords];
  std::size_t first = 0;
  for (; first + kWordLanes < count; first += 2 * kWordLanes) rank_words<2>(source, count, first, ranks);
  if (first < count) rank_words<1>(source, count, first, ranks);
  for (std::size_t i = 0; i < count; ++i) destination[ranks[i]] = source[i];
}

// A radix sort from the top, whose digit spreads the words' actual range over bins of a few words each.
void sort_words(std::uint64_t* __restrict source, std::size_t count, std::uint64_t* __restrict destination) {
  if (count <= kMaxRankedWords) return sort_few_words(source, count, destination);
  std::uint64_t least = source[0];
  std::uint64_t greatest = source[0];
  std::uint64_t descents = 0;
  for (std::size_t i = 1; i < count; ++i) {
    least = source[i] < least ? source[i] : least;
    greatest = source[i] > greatest ? source[i] : greatest;
    descents += source[i] < source[i - 1] ? 1 : 0;
  }
  if (descents == 0) {
    std::copy_n(source, count, destination);
    return;
  }

  constexpr int kMaxDigitBits = 11;
  const int digit_bits = std::clamp(static_cast<int>(std::bit_width(count)) - 2, 4, kMaxDigitBits);
  const int shift = std::max(static_cast<int>(std::bit_width(greatest - least)) - digit_bits, 0);
  const std::size_t bin_count = ((greatest - least) >> shift) + 1;
  std::uint32_t ends[1 << kMaxDigitBits];
  std::fill_n(ends, bin_count, 0);
  for (std::size_t i = 0; i < count; ++i) ++ends[(source[i] - least) >> shift];
  for (std::uint32_t bin = 0, start = 0; bin < bin_count; ++bin) start += std::exchange(ends[bin], start);
  for (std::size_t i = 0; i < count; ++i) destination[ends[(source[i] - least) >> shift]++] = source[i];
  std::copy_n(destination, count, source);

  // Small neighbouring bins are sorted together.
  std::size_t first = 0;
  for (std::size_t bin = 0; bin < bin_count; ++bin) {
    if (bin + 1 < bin_count && ends[bin + 1] - first <= kMaxRankedWords) continue;
    const std::size_t size = ends[bin] - first;
    if (size <= kMaxRankedWords) {
      sort_few_words(source + first, size, destination + first);
    } else {
      sort_words(source + first, size, destination + first);
    }
    first = ends[bin];
  }
}

template <typename T>
void mark_beyond(const T* __restrict values, std::size_t count, const T& bound, bool above,
                 std::int8_t* __restrict marks) {
  const auto limit = order_key(bound);
  if (above) {
    for (std::size_t i = 0; i < count; ++i) marks[i] = limit < order_key(values[i]);
  } else {
    for (std::size_t i = 0; i < count; ++i) marks[i] = order_key(values[i]) < limit;
  }
}

}  // namespace
}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

void append_number_bits(Vector values, std::size_t count, Int128 base, unsigned low_bit, unsigned bit_count,
                        std::uint64_t* words) {
  dispatch_lane(values.lane, [&]<typename T>(T) {
    if constexpr (!std::is_same_v<T, StringRef>) {
      TIERCEL_SIMD_DISPATCH(append_numbers<T>)(values.values<T>(), count, base, low_bit, bit_count, words);
    }
  });
}

void append_text_bits(const StringRef* values, std::size_t count, std::size_t first_bit, unsigned bit_count,
                      std::uint64_t* words) {
  TIERCEL_SIMD_DISPATCH(append_texts)(values, count, first_bit, bit_count, words);
}

void finish_sort_words(const RowIndex* rows, std::size_t count, std::uint64_t inverted_bits, unsigned row_bits,
                       std::uint64_t* words) {
  TIERCEL_SIMD_DISPATCH(append_rows)(rows, count, inverted_bits, row_bits, words);
}

void classify_words(const std::uint64_t* words, std::size_t count, std::span<const std::uint64_t> splitters,
                    std::uint16_t* buckets) {
  TIERCEL_SIMD_DISPATCH(find_buckets)(words, count, splitters, buckets);
}

void sort_distinct_words(std::uint64_t* source, std::size_t count, std::uint64_t* destination) {
  TIERCEL_SIMD_DISPATCH(sort_words)(source, count, destination);
}

void select_beyond_bound(Vector values, std::size_t count, const void* bound, bool above, std::uint64_t* mask,
                         Arena& arena) {
  auto* marks = arena.allocate<std::int8_t>(count);
  dispatch_lane(values.lane, [&]<typename T>(T) {
    TIERCEL_SIMD_DISPATCH(mark_beyond<T>)(values.values<T>(), count, *static_cast<const T*>(bound), above, marks);
  });
  bytes_to_mask(marks, count, mask);
}

}  // namespace tiercel
#endif
