#include "execution/join/key_encoder.h"

#include "execution/join/chunks.h"
#include "execution/join/join_kernels.h"
#include "types/column_filter.h"
#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

bool is_flat_integer(const Vector& values) { return values.is_flat() && is_integer_lane(values.lane); }

// Clears the bits of rows that are outside the range, and keeps those that are NULL.
void keep_in_range_or_null(Vector values, const IntegerRange& range, std::size_t row_count, std::uint64_t* mask,
                           Arena& arena) {
  if (values.validity == nullptr) return apply_filter(range, values, row_count, mask, arena);
  auto* nulls = arena.allocate<std::uint64_t>(mask_words(row_count));
  std::copy_n(mask, mask_words(row_count), nulls);
  apply_filter(IsNull{}, values, row_count, nulls, arena);
  apply_filter(range, values, row_count, mask, arena);
  for (std::size_t i = 0; i < mask_words(row_count); ++i) mask[i] |= nulls[i];
}

}  // namespace

void drop_nulls(const Vector& values, std::size_t row_count, std::uint64_t* mask) {
  if (!values.is_constant()) {
    intersect_mask(mask, values.validity, row_count);
  } else if (!values.is_valid(0)) {
    std::fill_n(mask, mask_words(row_count), 0);
  }
}

KeyEncoder::KeyEncoder(std::span<const BuildKey> keys, std::size_t row_count, const QueryContext& context) {
  for (const BuildKey& key : keys) keys_.push_back({.nulls_equal = key.nulls_equal && key.values.validity != nullptr});

  const bool may_pack = context.optimizations.enabled("packed_join_keys");
  Vector first = keys[0].values;
  if (may_pack && keys.size() == 1 && is_flat_integer(first) && first.lane != Lane::kInt128 && !keys_[0].nulls_equal) {
    method_ = Method::kIdentity;
    first.validity = nullptr;  // Only rows that are not matchable can be NULL.
    build_words_ = survey_keys(first, row_count, context);
    return;
  }
  if (may_pack && plan_packing(keys, row_count, context)) method_ = Method::kPack;
  encode_build_side(keys, row_count, context);
}

bool KeyEncoder::plan_packing(std::span<const BuildKey> keys, std::size_t row_count, const QueryContext& context) {
  constexpr UInt128 kMaxWords = UInt128{1} << 63;
  if (!std::all_of(keys.begin(), keys.end(), [](const BuildKey& key) { return is_flat_integer(key.values); })) {
    return false;
  }
  // The first key is the most significant, so rows that are sorted by their keys have sorted words.
  UInt128 word_count = 1;
  for (std::size_t i = keys.size(); i-- > 0;) {
    Key& key = keys_[i];
    key.range = survey_keys(keys[i].values, row_count, context).range;
    if (key.range.empty()) key.range = {0, 0};
    if (key.range.span() >= kMaxWords) return false;
    key.weight = static_cast<std::uint64_t>(word_count);
    word_count *= key.range.span() + (key.nulls_equal ? 2 : 1);
    if (word_count > kMaxWords) return false;
  }
  return true;
}

void KeyEncoder::encode_build_side(std::span<const BuildKey> keys, std::size_t row_count, const QueryContext& context) {
  word_memory_ = context.memory.allocate(row_count * sizeof(std::uint64_t));
  auto* words = word_memory_.as<std::uint64_t>();
  for_each_chunk(row_count, context, [&](std::size_t begin, std::size_t end) {
    Arena arena(context.memory);
    std::vector<Vector> slices;
    for (const BuildKey& key : keys) slices.push_back(slice(key.values, begin, end - begin, arena));
    compute_words(slices, end - begin, words + begin, arena);
  });
  const Vector values = flat_vector(word_memory_.as<std::int64_t>());
  build_words_ = method_ == Method::kPack ? survey_keys(values, row_count, context)
                                          : KeyColumn{values, row_count, lane_range(Lane::kInt64)};
}

void KeyEncoder::pack(const Key& key, Vector values, std::size_t row_count, std::uint64_t* words, Arena& arena) const {
  values = flatten(values, row_count, arena);
  if (!key.nulls_equal || values.validity == nullptr) {
    return add_packed_key(values, row_count, key.range.min, key.weight, words);
  }
  auto* digits = arena.allocate_zeroed<std::uint64_t>(row_count);
  add_packed_key(values, row_count, key.range.min, 1, digits);
  const std::uint64_t null_digit = static_cast<std::uint64_t>(key.range.span()) + 1;
  for (std::size_t i = 0; i < row_count; ++i) {
    words[i] += (test_bit(values.validity, i) ? digits[i] : null_digit) * key.weight;
  }
}

void KeyEncoder::compute_words(std::span<const Vector> keys, std::size_t row_count, std::uint64_t* words,
                               Arena& arena) const {
  if (method_ == Method::kPack) {
    std::fill_n(words, row_count, 0);
    for (std::size_t i = 0; i < keys.size(); ++i) pack(keys_[i], keys[i], row_count, words, arena);
    return;
  }
  hash_vector(keys[0], row_count, words, arena);
  for (const Vector& key : keys.subspan(1)) combine_hash_vector(key, row_count, words, arena);
}

Vector KeyEncoder::encode(std::span<const Vector> keys, std::size_t row_count, std::uint64_t* mask,
                          Arena& arena) const {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!keys_[i].nulls_equal) drop_nulls(keys[i], row_count, mask);
    if (method_ == Method::kPack) keep_in_range_or_null(keys[i], keys_[i].range, row_count, mask, arena);
  }
  if (method_ == Method::kIdentity && keys[0].value_lane() != Lane::kInt128) {
    Vector words = flatten(keys[0], row_count, arena);
    words.validity = nullptr;
    return words;
  }
  auto* words = arena.allocate<std::uint64_t>(row_count);
  if (method_ == Method::kIdentity) {
    apply_filter(build_words_.range, keys[0], row_count, mask, arena);
    std::fill_n(words, row_count, 0);
    add_packed_key(flatten(keys[0], row_count, arena), row_count, 0, 1, words);
  } else {
    compute_words(keys, row_count, words, arena);
  }
  return flat_vector(reinterpret_cast<const std::int64_t*>(words));
}

}  // namespace tiercel
