#include "types/column_filter.h"

#include "types/filter_kernels.h"
#include "types/text_filter.h"
#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

void keep_hashes_in_bloom(const KeyBloom& bloom, Vector vector, std::size_t row_count, std::uint64_t* mask,
                          Arena& arena) {
  auto* hashes = arena.allocate<std::uint64_t>(row_count);
  hash_vector(vector, row_count, hashes, arena);
  keep_rows_if(row_count, mask, [&](std::size_t row) { return bloom.may_contain(hashes[row]); });
}

void filter_flat(const ColumnFilter& filter, Vector vector, std::size_t row_count, std::uint64_t* mask, Arena& arena) {
  if (const auto* range = std::get_if<IntegerRange>(&filter)) {
    keep_in_range(vector, 0, *range, row_count, mask);
  } else if (const auto* bitmap = std::get_if<KeyBitmap>(&filter)) {
    keep_in_bitmap(vector, 0, *bitmap, row_count, mask);
  } else if (const auto* bloom = std::get_if<KeyBloom>(&filter)) {
    if (!is_integer_lane(vector.lane)) return keep_hashes_in_bloom(*bloom, vector, row_count, mask, arena);
    keep_in_range(vector, 0, bloom->range, row_count, mask);
    keep_in_bloom(vector, 0, *bloom, row_count, mask);
  } else if (const auto* floats = std::get_if<FloatRange>(&filter)) {
    keep_in_float_range(vector, *floats, row_count, mask);
  } else {
    const auto* strings = vector.values<StringRef>();
    visit_text_filter(filter, [&](const auto& text_filter) {
      keep_rows_if(row_count, mask, [&](std::size_t row) { return passes(text_filter, strings[row].view()); });
    });
  }
}

void filter_dictionary(const ColumnFilter& filter, Vector vector, std::size_t row_count, std::uint64_t* mask,
                       Arena& arena) {
  const bool on_integers = std::holds_alternative<IntegerRange>(filter) || std::holds_alternative<KeyBitmap>(filter);
  if (on_integers && vector.value_lane() == Lane::kString) {
    filter_flat(filter, vector.codes(), row_count, mask, arena);
  } else if (vector.dictionary->size <= count_set_bits(mask, row_count)) {
    filter_flat(filter_on_codes(filter, *vector.dictionary, arena), vector.codes(), row_count, mask, arena);
  } else {
    filter_flat(filter, flatten(vector, row_count, arena), row_count, mask, arena);
  }
}

}  // namespace

void apply_filter(const ColumnFilter& filter, Vector vector, std::size_t row_count, std::uint64_t* mask, Arena& arena) {
  if (vector.is_constant()) {
    std::uint64_t verdict = 1;
    vector.form = VectorForm::kFlat;
    apply_filter(filter, vector, 1, &verdict, arena);
    if (verdict == 0) clear_mask(mask, row_count);
    return;
  }
  const auto* is_null = std::get_if<IsNull>(&filter);
  if (is_null != nullptr && !is_null->negated) {
    if (vector.validity == nullptr) return clear_mask(mask, row_count);
    for (std::size_t word = 0; word < mask_words(row_count); ++word) mask[word] &= ~vector.validity[word];
    return;
  }
  intersect_mask(mask, vector.validity, row_count);
  if (is_null != nullptr || std::all_of(mask, mask + mask_words(row_count), [](auto word) { return word == 0; }))
    return;
  (vector.is_dictionary() ? filter_dictionary : filter_flat)(filter, vector, row_count, mask, arena);
}

}  // namespace tiercel
