#include "storage/column_summary.h"

#include <algorithm>
#include <cmath>

#include "storage/encodings/encodings.h"
#include "types/vector_ops.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

// Each segment that gives to a sample costs a read, so in a larger table only every so many do.
constexpr std::size_t kMaxSampledSegments = 256;
constexpr std::size_t kMaxOftenCopiedEntries = 4096;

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

// The order of the last segment's greatest value and the next one's least. It is positive if that is not known.
int ColumnSummary::compare_boundary(const StoredSegment& next) const {
  if (next.lane() == Lane::kString) {
    const int order = std::string_view(last_text_).compare(next.min_text());
    return order == 0 && last_text_.size() == kTextBoundBytes ? 1 : order;
  }
  const Int128 first = next.zone().integers.min;
  return last_integer_ < first ? -1 : last_integer_ > first ? 1 : 0;
}

void ColumnSummary::extend(std::span<const StoredSegmentPtr> segments, Pace pace, MemoryPool& memory,
                           const ColumnSketch* saved) {
  for (const StoredSegmentPtr& segment : segments) {
    const ZoneMap& zone = segment->zone();
    const int order = has_segments_ ? compare_boundary(*segment) : -1;
    ascending_ = ascending_ && zone.ascending && order <= 0;
    strictly_ascending_ = strictly_ascending_ && zone.strictly_ascending && order < 0;
    has_segments_ = true;
    last_integer_ = zone.integers.max;
    last_text_ = segment->max_text();
  }
  add_values(segments, pace, memory, saved != nullptr && saved->suits(segments) ? saved : nullptr);
}

void ColumnSummary::add_patches(std::span<const StoredSegmentPtr> patches, Pace pace, MemoryPool& memory) {
  if (patches.empty()) return;
  ascending_ = strictly_ascending_ = false;
  for (const StoredSegmentPtr& patch : patches) patch_row_count_ += patch->row_count();
  add_values(patches, pace, memory, nullptr);
}

void ColumnSummary::add_values(std::span<const StoredSegmentPtr> segments, Pace pace, MemoryPool& memory,
                               const ColumnSketch* saved) {
  if (segments.empty()) return;
  if (saved != nullptr) sketch_.merge(saved->sketch());
  for (const StoredSegmentPtr& segment : segments) {
    const ZoneMap& zone = segment->zone();
    value_count_ += segment->row_count();
    null_count_ += zone.null_count;
    if (zone.null_count == segment->row_count()) continue;
    if (!zone.integers.empty()) range_ = range_.unite(zone.integers);
    max_string_bytes_ = std::max<std::size_t>(max_string_bytes_, zone.max_string_bytes);
    if (saved == nullptr || !saved->covers(*segment)) {
      lacks_sketch_ = lacks_sketch_ || segment->is_remote();
      if (!lacks_sketch_) sketch_.merge(segment->sketch());
    }
    dictionary_possible_ = dictionary_possible_ && !segment->is_remote() && segment->has_dictionary();
    has_only_dictionaries_ = has_only_dictionaries_ && segment->has_dictionary();
  }
  dictionary_possible_ =
      dictionary_possible_ && may_fit_dictionary(sketch_) && extend_dictionary(segments, pace, memory);
  if (!dictionary_possible_) dictionary_ = nullptr;
}

// The result is a copy, so that it keeps no segment in memory.
bool ColumnSummary::extend_dictionary(std::span<const StoredSegmentPtr> segments, Pace pace, MemoryPool& memory) {
  for (const StoredSegmentPtr& segment : segments) {
    if (!segment->has_dictionary()) continue;
    const std::shared_ptr<const Dictionary> own = segment->dictionary();
    const std::span<const StringRef> more = entries_of(*own);
    const std::span<const StringRef> known = dictionary_ ? entries_of(*dictionary_) : std::span<const StringRef>();
    if (std::ranges::equal(known, more)) continue;
    if (pace == Pace::kFrequent && known.size() > kMaxOftenCopiedEntries) {
      const auto is_known = [&](const StringRef& entry) {
        return std::binary_search(known.begin(), known.end(), entry);
      };
      if (!std::ranges::all_of(more, is_known)) return false;
      continue;
    }
    const Buffer storage = memory.allocate(known.size_bytes() + more.size_bytes());
    auto* first = storage.as<StringRef>();
    const std::span<const StringRef> merged(
        first, std::set_union(known.begin(), known.end(), more.begin(), more.end(), first));
    if (merged.size() == known.size()) continue;
    if (merged.size() > kMaxDictionaryEntries || bytes_of(merged) > kMaxDictionaryBytes) return false;
    dictionary_ = copy_to_dictionary(merged, memory);
  }
  return true;
}

ColumnStatistics ColumnSummary::statistics(const Type& type) const {
  ColumnStatistics result = {.facts = ValueFacts::unknown(type)};
  result.facts.nullable = null_count_ != 0;
  result.facts.dictionary = dictionary_;
  if (type.is_integral()) result.facts.range = range_.empty() ? IntegerRange{0, 0} : range_;
  if (type.is_string()) result.facts.max_string_bytes = max_string_bytes_;
  result.ascending = ascending_;
  result.unique = strictly_ascending_ || (dictionary_ && dictionary_->size == value_count_);

  const std::uint64_t row_count = value_count_ - patch_row_count_;
  auto most_distinct = static_cast<double>(std::min(row_count, value_count_ - null_count_));
  if (type.is_integral()) most_distinct = std::min(most_distinct, static_cast<double>(result.facts.range.span()) + 1);
  const double guess = has_only_dictionaries_ ? std::sqrt(most_distinct) : most_distinct;
  result.distinct_count = result.unique ? static_cast<double>(row_count)
                          : dictionary_
                              ? static_cast<double>(dictionary_->size)
                              : std::min(std::round(lacks_sketch_ ? guess : sketch_.estimate()), most_distinct);
  if (value_count_ != 0) result.null_fraction = static_cast<double>(null_count_) / static_cast<double>(value_count_);
  return result;
}

ColumnSample draw_sample(std::span<const StoredSegmentPtr> segments, const ColumnLayout& layout, Arena& arena) {
  std::uint64_t row_count = 0;
  for (const StoredSegmentPtr& segment : segments) row_count += segment->row_count();
  if (row_count == 0 || std::ranges::any_of(segments, &StoredSegment::is_remote)) return {};
  const std::size_t sample_size = std::min<std::uint64_t>(row_count, kBatchRows);
  Arena scratch(arena.pool());
  std::vector<VectorPiece> pieces;
  std::uint64_t rows_seen = 0;
  std::size_t drawn = 0;
  const std::size_t least_count = segments.size() > kMaxSampledSegments ? sample_size / kMaxSampledSegments : 1;
  for (const StoredSegmentPtr& segment : segments) {
    rows_seen += segment->row_count();
    const std::size_t count = rows_seen * sample_size / row_count - drawn;
    // A segment gives the shares of those that were passed over too, if it has the rows.
    const bool can_wait = count < least_count && rows_seen != row_count;
    const std::size_t taken = std::min(can_wait ? 0 : count, segment->row_count());
    if (taken != 0) pieces.push_back({segment->sample(taken, drawn, scratch), taken});
    drawn += taken;
  }
  Vector values = concatenate(pieces, layout, scratch);
  values.stable = values.lane != Lane::kString;
  return {copy_vector(values, drawn, arena), drawn};
}

}  // namespace tiercel
