#include "types/filter_kernels.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/simd.h"
#include "types/core/hash.h"
#include "types/fetch_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/filter_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "types/lane_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint32_t;
using std::uint64_t;

// Set membership is tested on this many keys at a time. With more, fetching them and testing them overlap less.
constexpr size_t kChunkKeys = 256;
constexpr size_t kChunkWords = kChunkKeys / 64;

// One bit for each of 64 values.
template <typename T, typename Test>
HWY_INLINE uint64_t test_word(const T* values, const Test& test) {
  const hn::ScalableTag<T> d;
  uint64_t bits = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) bits |= lane_bits(d, test(hn::LoadU(d, values + i))) << i;
  return bits;
}

template <typename T, typename Test>
HWY_INLINE void keep_where(const T* values, size_t row_count, uint64_t* mask, const Test& test) {
  const size_t whole_words = row_count / 64;
  for (size_t word = 0; word < whole_words; ++word) {
    if (sizeof(T) > 2 && mask[word] == 0) continue;
    const T* first = values + word * 64;
    prefetch_ahead_of(first, 64 * sizeof(T));
    mask[word] &= test_word(first, test);
  }
  if (row_count % 64 != 0) {
    T tail[64] = {};
    std::memcpy(tail, values + whole_words * 64, row_count % 64 * sizeof(T));
    mask[whole_words] &= test_word(tail, test);
  }
}

HWY_INLINE uint64_t deposit_bits(uint64_t bits, uint64_t positions) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return _pdep_u64(bits, positions);
#else
  uint64_t result = 0;
  for (; positions != 0; positions &= positions - 1, bits >>= 1) result |= positions & -positions & -(bits & 1);
  return result;
#endif
}

void keep_words_by_rank(const uint64_t* verdicts, size_t word_count, uint64_t* mask) {
  size_t rank = 0;
  for (size_t word = 0; word < word_count; ++word) {
    const uint64_t live = mask[word];
    const size_t shift = rank % 64;
    const size_t index = rank / 64;
    const uint64_t bits = verdicts[index] >> shift | verdicts[index + (shift != 0)] << (-shift & 63);
    mask[word] = deposit_bits(bits, live);
    rank += hwy::PopCount(live);
  }
}

// A run of mask words with at most kChunkKeys bits set.
struct Chunk {
  size_t word_count = 0;
  size_t live_count = 0;
};

HWY_INLINE Chunk next_chunk(const uint64_t* mask, size_t word_count) {
  Chunk chunk;
  for (; chunk.word_count < word_count; ++chunk.word_count) {
    const size_t live_count = chunk.live_count + hwy::PopCount(mask[chunk.word_count]);
    if (live_count > kChunkKeys) break;
    chunk.live_count = live_count;
  }
  return chunk;
}

// Packs the values of live rows, of which there are at most kChunkKeys.
template <typename T>
void collect_live(const T* values, size_t row_count, const uint64_t* mask, size_t live_count, T* live) {
  if (!is_sparse(sizeof(T), live_count, row_count)) return stream_rows(values, sizeof(T), mask, row_count, live);
  RowIndex rows[kChunkKeys + 64];
  fetch_rows(values, sizeof(T), rows, list_rows(mask, row_count, 0, rows), live);
}

// Brings the keys (value + bias, wrapping) of live rows together, and has test(keys, word_count, verdicts) judge them
// 64 to a word. The test may overwrite the keys, and must bear arbitrary ones.
template <typename Key, typename T, typename Test>
void keep_members(const T* values, Key bias, size_t row_count, uint64_t* mask, const Test& test) {
  HWY_ALIGN Key keys[kChunkKeys + 64];
  uint64_t verdicts[kChunkWords + 1] = {};
  const auto judge = [&](const T* __restrict source, size_t key_count) HWY_ATTR {
    for (size_t i = 0; i < key_count; ++i) keys[i] = static_cast<Key>(source[i]) + bias;
    std::fill(keys + key_count, keys + mask_words(key_count) * 64, keys[key_count - 1]);
    test(keys, mask_words(key_count), verdicts);
  };
  while (row_count != 0) {
    const Chunk chunk = next_chunk(mask, mask_words(row_count));
    size_t extent = std::min(chunk.word_count * 64, row_count);
    if (chunk.live_count * 8 >= extent * 7) {
      extent = std::min(extent, kChunkKeys);
      prefetch_ahead_of(values, extent * sizeof(T));
      judge(values, extent);
      for (size_t word = 0; word < mask_words(extent); ++word) mask[word] &= verdicts[word];
    } else if (chunk.live_count != 0) {
      HWY_ALIGN T live[kChunkKeys + 64];
      collect_live(values, extent, mask, chunk.live_count, live);
      judge(live, chunk.live_count);
      keep_words_by_rank(verdicts, chunk.word_count, mask);
    }
    values += extent;
    mask += extent / 64;
    row_count -= extent;
  }
}

// Judged from a few words, spread over the mask.
bool looks_sparse(const uint64_t* mask, size_t row_count, size_t width) {
  constexpr size_t kSampleWords = 32;
  const size_t step = row_count / 64 / kSampleWords;
  if (step == 0) return false;
  size_t live_count = 0;
  for (size_t i = 0; i < kSampleWords; ++i) live_count += hwy::PopCount(mask[i * step]);
  return is_sparse(width, live_count * 2, kSampleWords * 64);  // A comparison is cheaper than a compression.
}

template <typename T>
void keep_between(const T* values, T min, T max, size_t row_count, uint64_t* mask) {
  if (looks_sparse(mask, row_count, sizeof(T))) {
    const uint64_t span = static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
    const auto test = [span](const uint64_t* keys, size_t word_count, uint64_t* verdicts) HWY_ATTR {
      const auto last = hn::Set(hn::ScalableTag<uint64_t>(), span);
      for (size_t word = 0; word < word_count; ++word) {
        verdicts[word] = ~test_word(keys + word * 64, [&](auto key) HWY_ATTR { return hn::Gt(key, last); });
      }
    };
    keep_members(values, -static_cast<uint64_t>(min), row_count, mask, test);
    return;
  }
  // Moving `min` to the bottom of the lane leaves one signed comparison.
  const hn::ScalableTag<T> d;
  const auto shift = static_cast<T>(std::numeric_limits<T>::min() - min);
  const auto shifts = hn::Set(d, shift);
  const auto limits = hn::Set(d, static_cast<T>(max + shift + 1));
  keep_where(values, row_count, mask, [&](auto value) HWY_ATTR { return hn::Lt(hn::Add(value, shifts), limits); });
}

// Makes the lowest bit of each word the one that the low bits of its position name.
template <typename Words>
HWY_INLINE Words bit_to_bottom(Words words, Words positions) {
  using T = hn::TFromV<Words>;
#if HWY_TARGET == HWY_AVX3
  return {sizeof(T) == 8 ? _mm512_rorv_epi64(words.raw, positions.raw) : _mm512_rorv_epi32(words.raw, positions.raw)};
#else
  return words >> hn::And(positions, hn::Set(hn::DFromV<Words>(), sizeof(T) * 8 - 1));
#endif
}

// Tests bit numbers against a bitmap. Numbers above `last` fail.
class BitmapTest {
 public:
  BitmapTest(const uint64_t* words, uint32_t last) : words_(reinterpret_cast<const Word*>(words)), last_(last) {
    const size_t word_count = size_t{last} / 32 + 1;
    if (word_count < kWindowWords) {
      std::memcpy(small_, words, word_count * sizeof(uint32_t));
      words_ = small_;
    }
    last_window_ = static_cast<uint32_t>(std::max(word_count, kWindowWords) - kWindowWords);
  }
  BitmapTest(const BitmapTest&) = delete;

  void operator()(const uint32_t* keys, size_t word_count, uint64_t* verdicts) const {
    size_t word = 0;
    if (spans_few_words(keys)) {
      while (word < word_count && test_in_windows(keys + word * 64, verdicts[word])) ++word;
    }
    if (word < word_count) test_scattered(keys + word * 64, word_count - word, verdicts + word);
  }

 private:
  typedef uint32_t __attribute__((may_alias)) Word;
  using Tag = hn::ScalableTag<uint32_t>;
  static constexpr size_t kWindowWords = hn::MaxLanes(Tag());

  HWY_INLINE uint64_t test_lanes(hn::Vec<Tag> keys, hn::Vec<Tag> words) const {
    const Tag d;
    const auto ones = hn::IfThenZeroElse(hn::Gt(keys, hn::Set(d, last_)), hn::Set(d, 1));
    return lane_bits(d, hn::Ne(hn::And(bit_to_bottom(words, keys), ones), hn::Zero(d)));
  }

  // A glance at the first vector of keys, which spares scattered ones the attempt below.
  HWY_INLINE bool spans_few_words(const uint32_t* keys) const {
    return last_window_ == 0 || keys[kWindowWords - 1] - keys[0] < kWindowWords * 32;
  }

  // Where the bitmap is small or the keys are clustered, one register of it serves a whole vector of keys.
  HWY_INLINE bool test_in_windows(const uint32_t* keys, uint64_t& verdict) const {
    const Tag d;
    const auto last_lane = hn::Set(d, kWindowWords - 1);
    auto all_lanes = hn::Zero(d);
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 64; i += kWindowWords) {
      const auto key = hn::Load(d, keys + i);
      const uint32_t start = std::min(keys[i] / 32, last_window_);
      const auto lanes = hn::Sub(hn::ShiftRight<5>(hn::Min(key, hn::Set(d, last_))), hn::Set(d, start));
      all_lanes = hn::Or(all_lanes, lanes);
      hn::Vec<Tag> window;
      std::memcpy(static_cast<void*>(&window), words_ + start, sizeof(window));
      bits |= test_lanes(key, hn::TableLookupLanes(window, hn::IndicesFromVec(d, hn::And(lanes, last_lane)))) << i;
    }
    verdict = bits;
    return hn::AllFalse(d, hn::Gt(all_lanes, last_lane));
  }

  // Scalar loads between two vector passes: gather instructions are no faster, and on some processors far slower.
  void test_scattered(const uint32_t* keys, size_t word_count, uint64_t* verdicts) const {
    const Tag d;
    HWY_ALIGN uint32_t slots[kChunkKeys];
    const size_t count = word_count * 64;
    for (size_t i = 0; i < count; i += kWindowWords) {
      hn::Store(hn::ShiftRight<5>(hn::Min(hn::Load(d, keys + i), hn::Set(d, last_))), d, slots + i);
    }
    const Word* words = words_;
#pragma GCC unroll 16
    for (size_t i = 0; i < count; ++i) slots[i] = keep_scalar<uint32_t>(words[slots[i]]);
    for (size_t word = 0; word < word_count; ++word) {
      uint64_t bits = 0;
#pragma GCC unroll 8
      for (size_t i = 0; i < 64; i += kWindowWords) {
        bits |= test_lanes(hn::Load(d, keys + word * 64 + i), hn::Load(d, slots + word * 64 + i)) << i;
      }
      verdicts[word] = bits;
    }
  }

  uint32_t small_[kWindowWords] = {};
  const Word* words_;
  uint32_t last_;
  uint32_t last_window_;
};

#if HWY_TARGET != HWY_SCALAR
// The low four bits of a byte choose a row of a 256-bit table, and the high four a bit of that row.
void keep_bytes_in_bitmap(const std::int8_t* values, const KeyBitmap& bitmap, size_t row_count, uint64_t* mask) {
  HWY_ALIGN std::uint8_t table[32] = {};
  const IntegerRange range = bitmap.range.intersect(lane_range(Lane::kInt8));
  auto bit = static_cast<size_t>(range.min - bitmap.range.min);
  for (int value = static_cast<int>(range.min); value <= static_cast<int>(range.max); ++value, ++bit) {
    table[(value < 0 ? 16 : 0) + (value & 15)] |= test_bit(bitmap.words, bit) << (value >> 4 & 7);
  }
  HWY_ALIGN static constexpr std::uint8_t kBits[16] = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const hn::ScalableTag<std::uint8_t> d;
  const auto low_rows = hn::LoadDup128(d, table);
  const auto high_rows = hn::LoadDup128(d, table + 16);
  const auto bits = hn::LoadDup128(d, kBits);
  keep_where(reinterpret_cast<const std::uint8_t*>(values), row_count, mask, [&](auto value) HWY_ATTR {
    const auto index = hn::And(value, hn::Set(d, 15));
    const auto row = hn::IfThenElse(hn::TestBit(value, hn::Set(d, 128)), hn::TableLookupBytes(high_rows, index),
                                    hn::TableLookupBytes(low_rows, index));
    return hn::TestBit(row, hn::TableLookupBytes(bits, hn::ShiftRight<4>(value)));
  });
}
#endif

class BloomTest {
 public:
  explicit BloomTest(const KeyBloom& bloom) : bloom_(bloom) {}

  void operator()(uint64_t* __restrict keys, size_t word_count, uint64_t* verdicts) const {
    HWY_ALIGN uint64_t slots[kChunkKeys];
    const size_t count = word_count * 64;
    const KeyBloom bloom = bloom_;
    for (size_t i = 0; i < count; ++i) {
      keys[i] = core::hash_word(keys[i]);
      slots[i] = bloom.word_of(keys[i]);
    }
    // A loop this short has as many misses in flight as the processor allows.
#pragma GCC unroll 16
    for (size_t i = 0; i < count; ++i) slots[i] = keep_scalar(bloom.words[slots[i]]);
    const Tag d;
    for (size_t word = 0; word < word_count; ++word) {
      uint64_t bits = 0;
#pragma GCC unroll 8
      for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
        bits |= test_lanes(hn::Load(d, keys + word * 64 + i), hn::Load(d, slots + word * 64 + i)) << i;
      }
      verdicts[word] = bits;
    }
  }

 private:
  using Tag = hn::ScalableTag<uint64_t>;

  // Whether each word has all of KeyBloom::bits_of() its hash.
  static HWY_INLINE uint64_t test_lanes(hn::Vec<Tag> hashes, hn::Vec<Tag> words) {
    const auto low = hn::And(bit_to_bottom(words, hashes), bit_to_bottom(words, hn::ShiftRight<6>(hashes)));
    const auto high =
        hn::And(bit_to_bottom(words, hn::ShiftRight<12>(hashes)), bit_to_bottom(words, hn::ShiftRight<18>(hashes)));
    return lane_bits(Tag(), hn::TestBit(hn::And(low, high), hn::Set(Tag(), 1)));
  }

  const KeyBloom& bloom_;
};

// Calls visit(values) with a typed pointer, for the integer lanes of up to 64 bits.
template <typename Visit>
HWY_INLINE void with_narrow_values(const Vector& vector, const Visit& visit) {
  switch (vector.lane) {
    case Lane::kInt8:
      return visit(vector.values<std::int8_t>());
    case Lane::kInt16:
      return visit(vector.values<std::int16_t>());
    case Lane::kInt32:
      return visit(vector.values<std::int32_t>());
    default:
      return visit(vector.values<std::int64_t>());
  }
}

// The range is part of the lane's, and not all of it.
void range_kernel(const Vector& vector, std::int64_t min, std::int64_t max, size_t row_count, uint64_t* mask) {
  with_narrow_values(vector, [&]<typename T>(const T* values) HWY_ATTR {
    keep_between(values, static_cast<T>(min), static_cast<T>(max), row_count, mask);
  });
}

// No live value is 2^32 or more away from a key of the bitmap.
void bitmap_kernel(const Vector& vector, const KeyBitmap& bitmap, size_t row_count, uint64_t* mask) {
#if HWY_TARGET != HWY_SCALAR
  if (vector.lane == Lane::kInt8) return keep_bytes_in_bitmap(vector.values<std::int8_t>(), bitmap, row_count, mask);
#endif
  const BitmapTest test(bitmap.words, static_cast<uint32_t>(bitmap.range.span()));
  const uint32_t bias = -static_cast<uint32_t>(bitmap.range.min);
  with_narrow_values(vector, [&](const auto* values) HWY_ATTR { keep_members(values, bias, row_count, mask, test); });
}

void bloom_kernel(const Vector& vector, uint64_t frame, const KeyBloom& bloom, size_t row_count, uint64_t* mask) {
  const BloomTest test(bloom);
  with_narrow_values(vector, [&](const auto* values) HWY_ATTR { keep_members(values, frame, row_count, mask, test); });
}

template <typename T>
void keep_floats_between(const T* values, T min, T max, size_t row_count, uint64_t* mask) {
  const hn::ScalableTag<T> d;
  const auto mins = hn::Set(d, min);
  const auto maxes = hn::Set(d, max);
  if (std::isnan(max)) {
    keep_where(values, row_count, mask,
               [&](auto value) HWY_ATTR { return hn::Or(hn::IsNaN(value), hn::Ge(value, mins)); });
  } else {
    keep_where(values, row_count, mask,
               [&](auto value) HWY_ATTR { return hn::And(hn::Ge(value, mins), hn::Le(value, maxes)); });
  }
}

void float_range_kernel(const Vector& vector, FloatRange range, size_t row_count, uint64_t* mask) {
  if (vector.lane == Lane::kFloat64) {
    return keep_floats_between(vector.values<double>(), range.min, range.max, row_count, mask);
  }
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  auto min = static_cast<float>(range.min);
  auto max = static_cast<float>(range.max);
  if (min < range.min) min = std::nextafter(min, kInfinity);
  if (max > range.max) max = std::nextafter(max, -kInfinity);
  keep_floats_between(vector.values<float>(), min, max, row_count, mask);
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {
namespace {

// What frame + values[i] can be.
IntegerRange reach_of(const Vector& values, std::int64_t frame) {
  const IntegerRange lane = lane_range(values.lane);
  return {lane.min + frame, lane.max + frame};
}

}  // namespace

void keep_in_range(Vector values, std::int64_t frame, IntegerRange range, std::size_t row_count, std::uint64_t* mask) {
  const IntegerRange reach = reach_of(values, frame);
  if (range.contains(reach)) return;
  range = range.intersect(reach);
  if (range.empty()) {
    clear_mask(mask, row_count);
  } else if (values.lane == Lane::kInt128) {
    keep_rows_if(row_count, mask, [&](std::size_t row) { return range.contains(values.values<Int128>()[row]); });
  } else {
    const auto min = static_cast<std::int64_t>(range.min - frame);
    const auto max = static_cast<std::int64_t>(range.max - frame);
    TIERCEL_SIMD_DISPATCH(range_kernel)(values, min, max, row_count, mask);
  }
}

void keep_in_bitmap(Vector values, std::int64_t frame, const KeyBitmap& bitmap, std::size_t row_count,
                    std::uint64_t* mask) {
  const IntegerRange reach = reach_of(values, frame);
  if (reach.intersect(bitmap.range).empty()) return clear_mask(mask, row_count);
  // The kernel works modulo 2^32, so values that could wrap into the bitmap go first.
  if (reach.unite(bitmap.range).span() >> 32 != 0) keep_in_range(values, frame, bitmap.range, row_count, mask);
  if (values.lane == Lane::kInt128) {
    keep_rows_if(row_count, mask, [&](std::size_t row) {
      return test_bit(bitmap.words, static_cast<std::size_t>(values.values<Int128>()[row] - bitmap.range.min));
    });
  } else {
    const KeyBitmap unframed = {{bitmap.range.min - frame, bitmap.range.max - frame}, bitmap.words};
    TIERCEL_SIMD_DISPATCH(bitmap_kernel)(values, unframed, row_count, mask);
  }
}

void keep_in_bloom(Vector values, std::int64_t frame, const KeyBloom& bloom, std::size_t row_count,
                   std::uint64_t* mask) {
  if (values.lane == Lane::kInt128) {
    keep_rows_if(row_count, mask,
                 [&](std::size_t row) { return bloom.may_contain(core::hash_int128(values.values<Int128>()[row])); });
  } else {
    TIERCEL_SIMD_DISPATCH(bloom_kernel)(values, static_cast<std::uint64_t>(frame), bloom, row_count, mask);
  }
}

void keep_in_float_range(Vector values, FloatRange range, std::size_t row_count, std::uint64_t* mask) {
  TIERCEL_SIMD_DISPATCH(float_range_kernel)(values, range, row_count, mask);
}

void keep_by_rank(const std::uint64_t* verdicts, std::size_t row_count, std::uint64_t* mask) {
  TIERCEL_SIMD_DISPATCH(keep_words_by_rank)(verdicts, mask_words(row_count), mask);
}

}  // namespace tiercel
#endif
