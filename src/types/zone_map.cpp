#include "types/zone_map.h"

#include <algorithm>

namespace tiercel {
namespace {

using enum ZoneVerdict;

ZoneVerdict judge_range(const IntegerRange& range, const IntegerRange& bounds) {
  if (range.intersect(bounds).empty()) return kNoRow;
  return range.contains(bounds) ? kEveryRow : kSomeRows;
}

// Whether bits [first, last] all equal those of `expected`.
bool bits_are(const std::uint64_t* words, std::size_t first, std::size_t last, std::uint64_t expected) {
  std::uint64_t wanted = ~std::uint64_t{0} << (first % 64);
  for (std::size_t word = first / 64; word < last / 64; ++word, wanted = ~std::uint64_t{0}) {
    if (((words[word] ^ expected) & wanted) != 0) return false;
  }
  return ((words[last / 64] ^ expected) & wanted & ~std::uint64_t{0} >> (63 - last % 64)) == 0;
}

ZoneVerdict judge_bitmap(const KeyBitmap& bitmap, const IntegerRange& bounds, std::size_t row_count) {
  constexpr std::size_t kMaxBitsPerRow = 16;
  const IntegerRange shared = bitmap.range.intersect(bounds);
  if (shared.empty()) return kNoRow;
  if (shared.span() > row_count * kMaxBitsPerRow) return kSomeRows;
  const auto first = static_cast<std::size_t>(shared.min - bitmap.range.min);
  const auto last = static_cast<std::size_t>(shared.max - bitmap.range.min);
  if (bits_are(bitmap.words, first, last, 0)) return kNoRow;
  return shared == bounds && bits_are(bitmap.words, first, last, ~std::uint64_t{0}) ? kEveryRow : kSomeRows;
}

std::string_view cut(std::string_view text) { return text.substr(0, kTextBoundBytes); }

ZoneVerdict judge_text_range(const TextRange& range, std::string_view min, std::string_view max) {
  if (cut(range.min) > max || (range.limit && *range.limit <= min)) return kNoRow;
  return range.min <= min && (!range.limit || max < cut(*range.limit)) ? kEveryRow : kSomeRows;
}

ZoneVerdict judge_text_set(const TextSet& set, std::string_view min, std::string_view max) {
  const auto next = std::lower_bound(set.values.begin(), set.values.end(), min);
  if (next == set.values.end() || cut(*next) > max) return kNoRow;
  return min == max && max.size() < kTextBoundBytes ? kEveryRow : kSomeRows;
}

ZoneVerdict judge_pattern(const TextPattern& pattern, std::string_view min, std::string_view max) {
  const ZoneVerdict verdict = judge_text_range(prefix_range(pattern.prefix), min, max);
  return verdict == kNoRow || (pattern.middles.empty() && pattern.suffix.empty()) ? verdict : kSomeRows;
}

ZoneVerdict negate_if(bool negated, ZoneVerdict verdict) {
  if (!negated || verdict == kSomeRows) return verdict;
  return verdict == kNoRow ? kEveryRow : kNoRow;
}

}  // namespace

ZoneVerdict judge_integers(const ColumnFilter& filter, const IntegerRange& bounds, std::size_t row_count) {
  if (const auto* range = std::get_if<IntegerRange>(&filter)) return judge_range(*range, bounds);
  if (const auto* bitmap = std::get_if<KeyBitmap>(&filter)) return judge_bitmap(*bitmap, bounds, row_count);
  const auto* bloom = std::get_if<KeyBloom>(&filter);
  return bloom != nullptr && judge_range(bloom->range, bounds) == kNoRow ? kNoRow : kSomeRows;
}

ZoneVerdict judge_floats(const ColumnFilter& filter, FloatRange bounds) {
  const auto* range = std::get_if<FloatRange>(&filter);
  if (range == nullptr) return kSomeRows;
  if (float_less(range->max, bounds.min) || float_less(bounds.max, range->min)) return kNoRow;
  return float_less(bounds.min, range->min) || float_less(range->max, bounds.max) ? kSomeRows : kEveryRow;
}

ZoneVerdict judge_text(const ColumnFilter& filter, std::string_view min, std::string_view max) {
  min = cut(min);
  max = cut(max);
  if (const auto* range = std::get_if<TextRange>(&filter)) return judge_text_range(*range, min, max);
  if (const auto* set = std::get_if<TextSet>(&filter)) return negate_if(set->negated, judge_text_set(*set, min, max));
  const auto* match = std::get_if<TextMatch>(&filter);
  return match != nullptr ? negate_if(match->negated, judge_pattern(match->pattern, min, max)) : kSomeRows;
}

ZoneVerdict judge_with_nulls(const ColumnFilter& filter, ZoneVerdict values, std::size_t null_count,
                             std::size_t row_count) {
  if (const auto* is_null = std::get_if<IsNull>(&filter)) {
    return negate_if(is_null->negated, null_count == 0 ? kNoRow : null_count == row_count ? kEveryRow : kSomeRows);
  }
  if (null_count == row_count) return kNoRow;
  return values == kEveryRow && null_count != 0 ? kSomeRows : values;
}

TextRange prefix_range(std::string_view prefix) {
  TextRange range = {std::string(prefix), std::nullopt};
  if (const std::size_t last = prefix.find_last_not_of('\xff'); last != std::string_view::npos) {
    range.limit = prefix.substr(0, last + 1);
    ++range.limit->back();
  }
  return range;
}

}  // namespace tiercel
