#include <algorithm>
#include <bit>
#include <cmath>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/simd.h"
#include "types/mask_bits.h"
#include "types/vector_arrays.h"
#include "types/vector_hash.h"
#include "types/vector_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/vector_hash_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tiercel::HWY_NAMESPACE {
namespace {

template <typename T>
HWY_INLINE std::uint64_t hash_value(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr std::uint64_t kInfinityBits = 0x7ff0000000000000;
    const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(value));
    const std::uint64_t magnitude = bits << 1 >> 1;
    return core::hash_word(magnitude > kInfinityBits ? kInfinityBits + 1 : magnitude == 0 ? 0 : bits);
  } else if constexpr (std::is_same_v<T, Interval>) {
    return core::hash_int128(core::interval_length(value));
  } else if constexpr (std::is_same_v<T, Int128>) {
    return core::hash_int128(value);
  } else {
    return core::hash_word(static_cast<std::uint64_t>(std::int64_t{value}));
  }
}

HWY_INLINE std::uint64_t hash_inline_string(std::uint64_t head, std::uint64_t tail) {
  return core::hash_word(head + core::hash_word(tail));
}

template <typename T>
void hash_values(const T* __restrict values, std::size_t count, std::uint64_t* __restrict hashes) {
  for (std::size_t i = 0; i < count; ++i) hashes[i] = hash_value(values[i]);
}

// Hashes every string as if it were inline, which vectorizes, and then the long ones again.
template <>
void hash_values(const StringRef* __restrict values, std::size_t count, std::uint64_t* __restrict hashes) {
  constexpr std::size_t kPrefetchRows = 16;
  std::uint64_t long_count = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t head = values[i].head_word();
    hashes[i] = hash_inline_string(head, values[i].tail_word());
    long_count += (head & 0xffffffff) > StringRef::kInlineBytes ? 1 : 0;
  }
  if (long_count == 0) return;
  for (std::size_t i = 0; i < count; ++i) {
    __builtin_prefetch(values[std::min(i + kPrefetchRows, count - 1)].data());
    if (!values[i].is_inline()) hashes[i] = XXH3_64bits(values[i].data(), values[i].size());
  }
}

void fold_hashes(const std::uint64_t* __restrict further, std::size_t count, std::uint64_t* __restrict hashes) {
  for (std::size_t i = 0; i < count; ++i) hashes[i] = core::combine_hashes(hashes[i], further[i]);
}

template <typename T>
void match_values(const T* __restrict a, const T* __restrict b, std::size_t count, std::int8_t* __restrict same) {
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (std::is_floating_point_v<T>) {
      same[i] = static_cast<std::int8_t>((a[i] == b[i]) | ((std::isnan(a[i]) ? 1 : 0) & (std::isnan(b[i]) ? 1 : 0)));
    } else if constexpr (std::is_same_v<T, Interval>) {
      same[i] = core::interval_length(a[i]) == core::interval_length(b[i]);
    } else {
      same[i] = a[i] == b[i];
    }
  }
}

}  // namespace
}  // namespace tiercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tiercel {
namespace {

void hash_flat(const Vector& vector, std::size_t count, std::uint64_t* hashes) {
  dispatch_lane(vector.lane,
                [&]<typename T>(T) { TIERCEL_SIMD_DISPATCH(hash_values<T>)(vector.values<T>(), count, hashes); });
}

void hash_nulls(const std::uint64_t* validity, std::size_t row_count, std::uint64_t* hashes) {
  for (std::size_t first = 0; first < row_count; first += 64) {
    for (std::uint64_t nulls = ~validity[first / 64] & low_bits(row_count - first); nulls != 0; nulls &= nulls - 1) {
      hashes[first + std::countr_zero(nulls)] = core::kNullHash;
    }
  }
}

// Sets same[i] for each selected row whose values match, and anything for the other rows. Both are flat, in one lane.
void match_flat(const Vector& a, const Vector& b, std::size_t row_count, const std::uint64_t* mask, std::int8_t* same) {
  dispatch_lane(a.lane, [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, StringRef>) {
      for_each_set_bit(mask, row_count, [&](std::size_t row) { same[row] = a.values<T>()[row] == b.values<T>()[row]; });
    } else {
      TIERCEL_SIMD_DISPATCH(match_values<T>)(a.values<T>(), b.values<T>(), row_count, same);
    }
  });
}

}  // namespace

std::uint64_t hash_string(const StringRef& text) {
  if (text.is_inline()) return HWY_STATIC_DISPATCH(hash_inline_string)(text.head_word(), text.tail_word());
  return XXH3_64bits(text.data(), text.size());
}

void hash_vector(Vector vector, std::size_t row_count, std::uint64_t* hashes, Arena& arena) {
  if (vector.is_constant()) {
    std::uint64_t hash = core::kNullHash;
    if (vector.is_valid(0)) hash_flat(vector, 1, &hash);
    fill_array(&hash, sizeof(hash), row_count, hashes);
    return;
  }
  if (vector.is_dictionary() && vector.dictionary->size <= row_count) {
    auto* entry_hashes = arena.allocate<std::uint64_t>(vector.dictionary->size);
    hash_flat(vector.dictionary->values, vector.dictionary->size, entry_hashes);
    decode_array(entry_hashes, sizeof(*hashes), vector.data, vector.lane, row_count, hashes);
  } else {
    hash_flat(flatten(vector, row_count, arena), row_count, hashes);
  }
  if (vector.validity != nullptr) hash_nulls(vector.validity, row_count, hashes);
}

void combine_hash_vector(Vector vector, std::size_t row_count, std::uint64_t* hashes, Arena& arena) {
  auto* further = arena.allocate<std::uint64_t>(row_count);
  hash_vector(vector, row_count, further, arena);
  TIERCEL_SIMD_DISPATCH(fold_hashes)(further, row_count, hashes);
}

void keep_not_distinct(Vector a, Vector b, std::size_t row_count, std::uint64_t* mask, Arena& arena) {
  if (a.is_dictionary() && b.is_dictionary() && a.dictionary->id == b.dictionary->id && a.dictionary->sorted) {
    a = a.codes();
    b = b.codes();
  }
  const Lane lane = std::max(a.value_lane(), b.value_lane());
  a = to_lane(a, row_count, lane, arena);
  b = to_lane(b, row_count, lane, arena);
  auto* same_bytes = arena.allocate<std::int8_t>(row_count);
  auto* same = arena.allocate<std::uint64_t>(mask_words(row_count));
  match_flat(a, b, row_count, mask, same_bytes);
  bytes_to_mask(same_bytes, row_count, same);
  for (std::size_t i = 0; i < mask_words(row_count); ++i) {
    const std::uint64_t a_valid = a.validity == nullptr ? ~std::uint64_t{0} : a.validity[i];
    const std::uint64_t b_valid = b.validity == nullptr ? ~std::uint64_t{0} : b.validity[i];
    mask[i] &= (same[i] & a_valid & b_valid) | ~(a_valid | b_valid);
  }
}

}  // namespace tiercel
#endif
