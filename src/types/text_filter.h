// The filters on text, for one string at a time and for sorted dictionaries.
#pragma once

#include <algorithm>

#include "types/column_filter.h"

namespace tiercel {

inline bool passes(const TextRange& range, std::string_view text) {
  return text >= range.min && (!range.limit || text < *range.limit);
}

inline bool passes(const TextSet& set, std::string_view text) {
  if (set.values.size() == 1) return (text == set.values[0]) != set.negated;
  return std::binary_search(set.values.begin(), set.values.end(), text) != set.negated;
}

inline bool passes(const TextMatch& match, std::string_view text) {
  return match.pattern.matches(text) != match.negated;
}

// Calls visit(text_filter) and returns true, if the filter is one of the three above.
template <typename Visit>
bool visit_text_filter(const ColumnFilter& filter, Visit&& visit) {
  const auto visit_if_set = [&](const auto* alternative) { return alternative && (visit(*alternative), true); };
  return visit_if_set(std::get_if<TextRange>(&filter)) || visit_if_set(std::get_if<TextSet>(&filter)) ||
         visit_if_set(std::get_if<TextMatch>(&filter));
}

// The first code of a sorted text dictionary whose entry is not below `text`, or its size.
std::size_t lower_bound_code(const Dictionary& dictionary, std::string_view text);

// The codes of the entries that pass a filter on values: an IntegerRange, or a KeyBitmap with its words in `arena`.
ColumnFilter filter_on_codes(const ColumnFilter& filter, const Dictionary& dictionary, Arena& arena);
// The same for the set bits of a mask, which the result may refer to.
ColumnFilter filter_of_mask(const std::uint64_t* mask, std::size_t bit_count);

}  // namespace tiercel
