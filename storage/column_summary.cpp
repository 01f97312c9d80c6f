#include "storage/column_summary.h"

#include <algorithm>
#include <cmath>

#include "storage/encodings/encodings.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

// The order of one segment's greatest value and the next one's least. It is positive if that is not known.
int compare_boundary(const Segment& before, const Segment& after) {
  if (before.header().lane == Lane::kString) {
    const int order = before.max_text().compare(after.min_text());
    return order == 0 && before.max_text().size() == kTextBoundBytes ? 1 : order;
  }
  const Int128 last = before.zone().integers.max;
  const Int128 first = after.zone().integers.min;
  return last < first ? -1 : last > first ? 1 : 0;
}

std::span<const StringRef> entries_of(const Dictionary& dictionary) {
  return {dictionary.values.values<StringRef>(), dictionary.size};
}

std::size_t bytes_of(std::span<const StringRef> entries) {
  std::size_t bytes = 0;
  for (const StringRef& entry : entries) bytes += entry.size();
  return bytes;
}

std::shared_ptr<const Dictionary> copy_to_dictionary(std::span<const StringRef> entries, MemoryPool& memory) {
  struct Owner {
    Buffer storage;
    Dictionary dictionary;
  };
  const auto owner = std::make_shared<Owner>();
  owner->storage = memory.allocate(entries.size_bytes() + bytes_of(entries));
  auto* copies = owner->storage.as<StringRef>();
  char* bytes = owner->storage.as<char>() + entries.size_bytes();
  for (std::size_t i = 0; i < entries.size(); bytes += entries[i++].size()) {
    std::memcpy(bytes, entries[i].data(), entries[i].size());
    copies[i] = StringRef(bytes, entries[i].size());
  }
  owner->dictionary = {new_dictionary_id(), flat_vector(copies), entries.size(), true};
  owner->dictionary.values.stable = true;
  return {owner, &owner->dictionary};
}

}  // namespace

void ColumnSummary::extend(std::span<const RowGroupPtr> row_groups, std::size_t column, MemoryPool& memory) {
  if (row_groups.empty()) return;
  for (const RowGroupPtr& row_group : row_groups) add_bounds(row_group->segment(column));
  if (dictionary_possible_) extend_dictionary(row_groups, column, memory);
  if (!dictionary_possible_) dictionary_ = nullptr;
}

void ColumnSummary::add_bounds(const SegmentPtr& segment) {
  const ZoneMap& zone = segment->zone();
  ++row_group_count_;
  row_count_ += segment->row_count();
  null_count_ += zone.null_count;
  if (!zone.integers.empty()) range_ = range_.unite(zone.integers);
  max_string_bytes_ = std::max<std::size_t>(max_string_bytes_, zone.max_string_bytes);
  const int order = last_segment_ ? compare_boundary(*last_segment_, *segment) : -1;
  ascending_ = ascending_ && zone.ascending && order <= 0;
  strictly_ascending_ = strictly_ascending_ && zone.strictly_ascending && order < 0;
  last_segment_ = segment;
  sketch_.merge(segment->sketch());
  dictionary_possible_ = dictionary_possible_ && (segment->dictionary() || zone.null_count == segment->row_count());
}

void ColumnSummary::extend_dictionary(std::span<const RowGroupPtr> row_groups, std::size_t column, MemoryPool& memory) {
  std::span<const StringRef> entries;
  if (dictionary_) entries = entries_of(*dictionary_);
  Buffer merged;
  for (const RowGroupPtr& row_group : row_groups) {
    const SegmentPtr& segment = row_group->segment(column);
    if (segment->dictionary() == nullptr) continue;
    const std::span<const StringRef> more = entries_of(*segment->dictionary());
    if (!dictionary_) {
      dictionary_ = {segment, segment->dictionary()};
      entries = more;
    } else if (!std::equal(entries.begin(), entries.end(), more.begin(), more.end())) {
      Buffer next = memory.allocate(entries.size_bytes() + more.size_bytes());
      auto* first = next.as<StringRef>();
      entries = {first, std::set_union(entries.begin(), entries.end(), more.begin(), more.end(), first)};
      merged = std::move(next);
    }
    if (entries.size() > kMaxDictionaryEntries) break;
  }
  dictionary_possible_ = entries.size() <= kMaxDictionaryEntries && bytes_of(entries) <= kMaxDictionaryBytes;
  if (dictionary_possible_ && dictionary_ && entries.size() != dictionary_->size) {
    dictionary_ = copy_to_dictionary(entries, memory);
  }
}

ColumnStatistics ColumnSummary::statistics(const Type& type) const {
  ColumnStatistics result = {.facts = ValueFacts::unknown(type)};
  result.facts.nullable = null_count_ != 0;
  result.facts.dictionary = dictionary_;
  if (type.is_integral()) result.facts.range = range_.empty() ? IntegerRange{0, 0} : range_;
  if (type.is_string()) result.facts.max_string_bytes = max_string_bytes_;
  result.ascending = ascending_;
  result.unique = strictly_ascending_ || (dictionary_ && dictionary_->size == row_count_);

  auto most_distinct = static_cast<double>(row_count_ - null_count_);
  if (type.is_integral()) most_distinct = std::min(most_distinct, static_cast<double>(result.facts.range.span()) + 1);
  result.distinct_count = result.unique ? static_cast<double>(row_count_)
                          : dictionary_ ? static_cast<double>(dictionary_->size)
                                        : std::min(std::round(sketch_.estimate()), most_distinct);
  if (row_count_ != 0) result.null_fraction = static_cast<double>(null_count_) / static_cast<double>(row_count_);
  return result;
}

}  // namespace tiercel
