#include "storage/dictionary_search.h"

#include <algorithm>

#include "storage/segment.h"
#include "types/text_filter.h"

namespace tiercel {
namespace {

// With more, some value is nearly sure to be there.
constexpr std::size_t kMaxSearches = 64;

std::string_view entry_at(const Dictionary& dictionary, std::size_t code) {
  return dictionary.values.values<StringRef>()[code].view();
}

std::size_t bit_count_of(const KeyBitmap& bitmap) { return static_cast<std::size_t>(bitmap.range.span()) + 1; }

// Whether the first entry that is not below `min` passes a test.
template <typename Passes>
bool first_from(const Dictionary& dictionary, std::string_view min, const Passes& passes) {
  const std::size_t code = lower_bound_code(dictionary, min);
  return code != dictionary.size && passes(entry_at(dictionary, code));
}

bool has_entry_within(const Dictionary& dictionary, std::string_view min, std::string_view max) {
  return first_from(dictionary, min, [&](std::string_view entry) { return entry <= max; });
}

bool may_have_code(const Dictionary& dictionary, const ColumnFilter& filter, const Dictionary& table_dictionary) {
  const auto has_codes = [&](IntegerRange codes) {
    codes = codes.intersect({0, static_cast<Int128>(table_dictionary.size) - 1});
    return !codes.empty() &&
           has_entry_within(dictionary, entry_at(table_dictionary, codes.min), entry_at(table_dictionary, codes.max));
  };
  if (const auto* range = std::get_if<IntegerRange>(&filter)) return has_codes(*range);
  const auto& bitmap = std::get<KeyBitmap>(filter);
  bool found = false;
  for_each_set_bit(bitmap.words, bit_count_of(bitmap), [&](std::size_t bit) {
    found = found || has_codes({bitmap.range.min + bit, bitmap.range.min + bit});
  });
  return found;
}

}  // namespace

bool is_searchable(const ColumnFilter& filter) {
  if (const auto* set = std::get_if<TextSet>(&filter)) return !set->negated && set->values.size() <= kMaxSearches;
  if (const auto* match = std::get_if<TextMatch>(&filter)) return !match->negated && !match->pattern.prefix.empty();
  if (const auto* bitmap = std::get_if<KeyBitmap>(&filter)) {
    return count_set_bits(bitmap->words, bit_count_of(*bitmap)) <= kMaxSearches;
  }
  return std::holds_alternative<IntegerRange>(filter) || std::holds_alternative<TextRange>(filter);
}

bool may_have_match(const Dictionary& dictionary, const ColumnFilter& filter, const Dictionary* table_dictionary) {
  if (tests_codes(filter)) return table_dictionary == nullptr || may_have_code(dictionary, filter, *table_dictionary);
  if (const auto* range = std::get_if<TextRange>(&filter)) {
    return first_from(dictionary, range->min, [&](std::string_view entry) { return passes(*range, entry); });
  }
  if (const auto* match = std::get_if<TextMatch>(&filter)) {
    const std::string& prefix = match->pattern.prefix;
    return first_from(dictionary, prefix, [&](std::string_view entry) { return entry.starts_with(prefix); });
  }
  return std::ranges::any_of(std::get<TextSet>(filter).values,
                             [&](const std::string& value) { return has_entry_within(dictionary, value, value); });
}

}  // namespace tiercel
