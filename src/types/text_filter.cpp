#include "types/text_filter.h"

#include "types/filter_kernels.h"
#include "types/zone_map.h"

namespace tiercel {

std::size_t lower_bound_code(const Dictionary& dictionary, std::string_view text) {
  const auto* entries = dictionary.values.values<StringRef>();
  return static_cast<std::size_t>(std::lower_bound(entries, entries + dictionary.size, StringRef(text)) - entries);
}

ColumnFilter filter_on_codes(const ColumnFilter& filter, const Dictionary& dictionary, Arena& arena) {
  if (const auto* match = std::get_if<TextMatch>(&filter); match != nullptr && dictionary.sorted && !match->negated &&
                                                           match->pattern.middles.empty() &&
                                                           match->pattern.suffix.empty()) {
    return filter_on_codes(prefix_range(match->pattern.prefix), dictionary, arena);
  }
  if (const auto* range = std::get_if<TextRange>(&filter); range != nullptr && dictionary.sorted) {
    const Int128 limit = range->limit ? lower_bound_code(dictionary, *range->limit) : dictionary.size;
    return IntegerRange{lower_bound_code(dictionary, range->min), limit - 1};
  }
  auto* mask = arena.allocate<std::uint64_t>(mask_words(dictionary.size));
  fill_mask(mask, dictionary.size);
  if (const auto* set = std::get_if<TextSet>(&filter); set != nullptr && dictionary.sorted) {
    if (!set->negated) clear_mask(mask, dictionary.size);
    for (const std::string& value : set->values) {
      const std::size_t code = lower_bound_code(dictionary, value);
      if (code == dictionary.size || dictionary.values.values<StringRef>()[code].view() != value) continue;
      set->negated ? clear_bit(mask, code) : set_bit(mask, code);
    }
  } else {
    apply_filter(filter, dictionary.values, dictionary.size, mask, arena);
  }
  return filter_of_mask(mask, dictionary.size);
}

ColumnFilter filter_of_mask(const std::uint64_t* mask, std::size_t bit_count) {
  const std::size_t set_count = count_set_bits(mask, bit_count);
  if (set_count == 0) return IntegerRange{1, 0};
  std::size_t first_word = 0;
  std::size_t last_word = mask_words(bit_count) - 1;
  while (mask[first_word] == 0) ++first_word;
  while (mask[last_word] == 0) --last_word;
  const IntegerRange range = {first_word * 64 + std::countr_zero(mask[first_word]),
                              last_word * 64 + 63 - std::countl_zero(mask[last_word])};
  if (range.span() + 1 == set_count) return range;
  return KeyBitmap{{first_word * 64, range.max}, mask + first_word};
}

}  // namespace tiercel
