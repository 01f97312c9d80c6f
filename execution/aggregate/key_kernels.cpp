#include "execution/aggregate/key_kernels.h"

#include "common/simd.h"
#include "types/core/hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "execution/aggregate/key_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <typename Word, typename T>
void pack_typed(const T* __restrict values, std::size_t count, Word base, unsigned shift, bool overwrite,
                Word* __restrict words) {
  if (overwrite) {
    for (std::size_t i = 0; i < count; ++i) words[i] = (static_cast<Word>(values[i]) - base) << shift;
  } else {
    for (std::size_t i = 0; i < count; ++i) words[i] |= (static_cast<Word>(values[i]) - base) << shift;
  }
}

template <typename Word>
void pack_into(Vector values, std::size_t count, Word base, unsigned shift, bool overwrite, Word* words) {
  switch (values.lane) {
    case Lane::kInt8:
      return pack_typed(values.values<std::int8_t>(), count, base, shift, overwrite, words);
    case Lane::kInt16:
      return pack_typed(values.values<std::int16_t>(), count, base, shift, overwrite, words);
    case Lane::kInt32:
      return pack_typed(values.values<std::int32_t>(), count, base, shift, overwrite, words);
    case Lane::kInt64:
      return pack_typed(values.values<std::int64_t>(), count, base, shift, overwrite, words);
    default:
      return pack_typed(values.values<Int128>(), count, base, shift, overwrite, words);
  }
}

void pack_lane(Vector values, std::size_t count, std::uint64_t base, unsigned shift, bool overwrite, Lane word_lane,
               void* words) {
  if (word_lane == Lane::kInt32) {
    pack_into(values, count, static_cast<std::uint32_t>(base), shift, overwrite, static_cast<std::uint32_t*>(words));
  } else {
    pack_into(values, count, base, shift, overwrite, static_cast<std::uint64_t*>(words));
  }
}

template <typename T>
void unpack_typed(const std::int64_t* __restrict words, std::size_t count, unsigned shift, std::uint64_t mask,
                  Int128 base, void* out) {
  T* __restrict values = static_cast<T*>(out);
  const auto narrow_base = static_cast<T>(base);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = static_cast<T>(static_cast<T>(static_cast<std::uint64_t>(words[i]) >> shift & mask) + narrow_base);
  }
}

void unpack_lane(const std::int64_t* words, std::size_t count, unsigned shift, std::uint64_t mask, Int128 base,
                 Lane lane, void* values) {
  switch (lane) {
    case Lane::kInt8:
      return unpack_typed<std::int8_t>(words, count, shift, mask, base, values);
    case Lane::kInt16:
      return unpack_typed<std::int16_t>(words, count, shift, mask, base, values);
    case Lane::kInt32:
      return unpack_typed<std::int32_t>(words, count, shift, mask, base, values);
    case Lane::kInt64:
      return unpack_typed<std::int64_t>(words, count, shift, mask, base, values);
    default:
      return unpack_typed<Int128>(words, count, shift, mask, base, values);
  }
}

void hash_words(const std::uint64_t* __restrict words, std::size_t count, bool overwrite,
                std::uint64_t* __restrict hashes) {
  if (overwrite) {
    for (std::size_t i = 0; i < count; ++i) hashes[i] = core::hash_word(words[i]);
  } else {
    for (std::size_t i = 0; i < count; ++i) hashes[i] = core::hash_word(hashes[i] + words[i]);
  }
}

void mask_hashes(const std::uint64_t* __restrict hashes, std::size_t count, RowIndex slot_mask,
                 RowIndex* __restrict slots) {
  for (std::size_t i = 0; i < count; ++i) slots[i] = static_cast<RowIndex>(hashes[i]) & slot_mask;
}

bool mark_changes(const std::int64_t* words, std::size_t count, std::uint64_t* mask) {
  const hn::ScalableTag<std::int64_t> d;
  const std::size_t lanes = hn::Lanes(d);
  auto descents = hn::FirstN(d, 0);
  std::size_t row = 0;
  for (; row + 64 < count; row += 64) {
    std::uint64_t changes = 0;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < 64; i += lanes) {
      const auto here = hn::LoadU(d, words + row + i);
      const auto next = hn::LoadU(d, words + row + i + 1);
      descents = hn::Or(descents, hn::Lt(next, here));
      std::uint8_t bits[8] = {};
      hn::StoreMaskBits(d, hn::Ne(here, next), bits);
      changes |= std::uint64_t{bits[0]} << i;
    }
    mask[row / 64] = changes;
  }
  bool ascending = hn::AllFalse(d, descents);
  std::uint64_t changes = std::uint64_t{1} << (count - 1) % 64;
  for (; row + 1 < count; ++row) {
    changes |= std::uint64_t{words[row] != words[row + 1]} << row % 64;
    ascending &= words[row] <= words[row + 1];
  }
  mask[row / 64] = changes;
  return ascending;
}

template <typename T>
void test_typed(const T* __restrict values, std::size_t count, std::int8_t* __restrict nonzero) {
  for (std::size_t i = 0; i < count; ++i) nonzero[i] = values[i] != 0 ? 1 : 0;
}

void test_nonzero(Vector values, std::size_t count, std::int8_t* nonzero) {
  switch (values.lane) {
    case Lane::kInt8:
      return test_typed(values.values<std::int8_t>(), count, nonzero);
    case Lane::kInt16:
      return test_typed(values.values<std::int16_t>(), count, nonzero);
    case Lane::kInt32:
      return test_typed(values.values<std::int32_t>(), count, nonzero);
    case Lane::kInt64:
      return test_typed(values.values<std::int64_t>(), count, nonzero);
    default:
      return test_typed(values.values<Int128>(), count, nonzero);
  }
}

}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {

void pack_bits(Vector values, std::size_t count, std::uint64_t base, unsigned shift, bool overwrite, Lane word_lane,
               void* words) {
  TIERCEL_SIMD_DISPATCH(pack_lane)(values, count, base, shift, overwrite, word_lane, words);
}

void unpack_bits(const std::int64_t* words, std::size_t count, unsigned shift, std::uint64_t mask, Int128 base,
                 Lane lane, void* values) {
  TIERCEL_SIMD_DISPATCH(unpack_lane)(words, count, shift, mask, base, lane, values);
}

void hash_key_words(const std::int64_t* words, std::size_t count, bool overwrite, std::uint64_t* hashes) {
  TIERCEL_SIMD_DISPATCH(hash_words)(reinterpret_cast<const std::uint64_t*>(words), count, overwrite, hashes);
}

void hashes_to_slots(const std::uint64_t* hashes, std::size_t count, RowIndex slot_mask, RowIndex* slots) {
  TIERCEL_SIMD_DISPATCH(mask_hashes)(hashes, count, slot_mask, slots);
}

bool mark_run_ends(const std::int64_t* words, std::size_t count, std::uint64_t* mask) {
  return TIERCEL_SIMD_DISPATCH(mark_changes)(words, count, mask);
}

void mark_nonzero(Vector values, std::size_t count, std::uint64_t* mask, Arena& scratch) {
  auto* nonzero = scratch.allocate<std::int8_t>(count);
  TIERCEL_SIMD_DISPATCH(test_nonzero)(values, count, nonzero);
  bytes_to_mask(nonzero, count, mask);
}

}  // namespace tiercel
#endif
