// Text with too many distinct values for a dictionary: each row's bytes in turn, so a pattern is found in one sweep.
#include <algorithm>
#include <ranges>

#include "storage/encodings/encodings.h"
#include "storage/stored_text.h"
#include "types/fetch_kernels.h"
#include "types/filter_kernels.h"
#include "types/mask_bits.h"
#include "types/text_filter.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

class PlainTextSegment final : public Segment {
 public:
  explicit PlainTextSegment(Buffer bytes)
      : Segment(std::move(bytes)), text_(this->bytes().data(), *section<TextLayout>(header().layout)) {}

  bool bound_blocks(std::size_t first_row, std::span<ZoneBounds> blocks) const override {
    if (!is_sorted()) return false;
    for (ZoneBounds& block : blocks) {
      const std::size_t end_row = std::min(first_row + kBlockRows, row_count());
      block.min_text = text_[zone().ascending ? first_row : end_row - 1];
      block.max_text = text_[zone().ascending ? end_row - 1 : first_row];
      first_row = end_row;
    }
    return true;
  }

  void compress_values(DiskWriter&, DiskWriter& values) const override { text_.compress(row_count(), values); }

 private:
  void filter_values(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
                     Arena& arena) const override {
    if (is_sorted() && try_search(filter, rows, mask, arena)) return;
    if (const auto* match = std::get_if<TextMatch>(&filter)) {
      if (try_sweep(*match, rows, mask, arena)) return;
      if (!match->negated) keep_leading_bytes(match->pattern.prefix, rows, mask);
    }
    const bool on_text = visit_text_filter(filter, [&](const auto& text_filter) {
      keep_rows_if(rows.count, mask, [&](std::size_t row) { return passes(text_filter, text_[rows.first + row]); });
    });
    if (!on_text) decode_and_filter(filter, layout, rows, mask, arena);
  }

  bool is_sorted() const { return zone().ascending || zone().descending; }

  // Clears the rows that binary searches rule out. Returns false if those that are left must still be tested.
  bool try_search(const ColumnFilter& filter, RowSpan rows, std::uint64_t* mask, Arena& arena) const {
    constexpr std::size_t kMinRowsPerSearch = 32;
    const auto* range = std::get_if<TextRange>(&filter);
    const auto* set = std::get_if<TextSet>(&filter);
    const auto* match = std::get_if<TextMatch>(&filter);
    const bool is_short_set = set != nullptr && !set->negated && set->values.size() * kMinRowsPerSearch < rows.count;
    if (range == nullptr && !is_short_set && (match == nullptr || match->negated)) return false;

    auto* found = arena.allocate_zeroed<std::uint64_t>(mask_words(rows.count));
    if (range != nullptr) mark_range(*range, rows, found);
    if (match != nullptr) mark_range(prefix_range(match->pattern.prefix), rows, found);
    if (set != nullptr) {
      for (const std::string& value : set->values) mark_range({value, value + '\0'}, rows, found);
    }
    intersect_mask(mask, found, rows.count);
    return match == nullptr || (match->pattern.middles.empty() && match->pattern.suffix.empty());
  }

  void mark_range(const TextRange& range, RowSpan rows, std::uint64_t* found) const {
    const bool ascends = zone().ascending;
    const auto count_below = [&](std::string_view limit) {
      const auto ranks = std::views::iota(RowIndex{0}, static_cast<RowIndex>(rows.count));
      const auto is_below = [&](RowIndex rank) {
        return text_[rows.first + (ascends ? rank : rows.count - 1 - rank)] < limit;
      };
      return static_cast<std::size_t>(std::ranges::partition_point(ranks, is_below) - ranks.begin());
    };
    const std::size_t first = count_below(range.min);
    const std::size_t end = range.limit ? count_below(*range.limit) : rows.count;
    if (first < end) copy_bits(nullptr, 0, end - first, found, ascends ? first : rows.count - end);
  }

  // Rules most rows out by one comparison of a word, with no branch to mispredict.
  void keep_leading_bytes(std::string_view prefix, RowSpan rows, std::uint64_t* mask) const {
    if (prefix.empty()) return;
    const std::size_t size = std::min(prefix.size(), sizeof(std::uint64_t));
    std::uint64_t wanted = 0;
    std::memcpy(&wanted, prefix.data(), size);
    const std::uint64_t compared = low_bits(size * 8);
    keep_rows_if(rows.count, mask, [=, text = text_](std::size_t row) {
      const char* bytes = text[rows.first + row].data();
      prefetch_ahead_of(bytes, 1);
      std::uint64_t leading = 0;
      std::memcpy(&leading, bytes, sizeof(leading));
      return (leading & compared) == wanted;
    });
  }

  bool try_sweep(const TextMatch& match, RowSpan rows, std::uint64_t* mask, Arena& arena) const {
    constexpr std::size_t kMaxRowsPerLiveRow = 8;
    const std::optional<PackedText> packed = text_.packed_from(rows.first);
    if (!packed || match.pattern.middles.empty() ||
        count_set_bits(mask, rows.count) * kMaxRowsPerLiveRow < rows.count) {
      return false;
    }
    auto* matches = arena.allocate_zeroed<std::uint64_t>(mask_words(rows.count));
    search_packed_text(*packed, rows.count, match.pattern, matches);
    const std::uint64_t flip = match.negated ? ~std::uint64_t{0} : 0;
    for (std::size_t word = 0; word < mask_words(rows.count); ++word) mask[word] &= matches[word] ^ flip;
    return true;
  }

  Vector read_values(std::size_t first_row, const RowSelection& selection, const ColumnLayout&,
                     Arena& arena) const override {
    const StoredText text = text_;
    auto* strings = arena.allocate<StringRef>(selection.count);
    if (selection.contiguous()) {
      for (std::size_t i = 0; i < selection.count; ++i) strings[i] = text.reference(first_row + selection.first + i);
      return flat_vector(strings);
    }
    // A first pass starts every cache miss, which the second would meet one after another.
    const RowIndex* rows = selected_rows(selection, arena);
    for (std::size_t i = 0; i < selection.count; ++i) __builtin_prefetch(text[first_row + rows[i]].data(), 0, 2);
    for (std::size_t i = 0; i < selection.count; ++i) strings[i] = text.reference(first_row + rows[i]);
    return flat_vector(strings);
  }

  StoredText text_;
};

}  // namespace

SegmentPtr encode_plain_text(StringRef* strings, const std::uint64_t* validity, SegmentWriter& writer) {
  StringRef min = strings[0];
  StringRef max = strings[0];
  for (std::size_t row = 0; row < writer.row_count(); ++row) {
    if (strings[row] < min) min = strings[row];
    if (max < strings[row]) max = strings[row];
    if (validity != nullptr && !test_bit(validity, row)) strings[row] = StringRef{};
  }
  writer.set_text_bounds(min.view(), max.view());
  const TextLayout layout = store_text(strings, writer.row_count(), writer);
  return std::make_shared<PlainTextSegment>(writer.finish(Encoding::kPlainText, Lane::kString, layout));
}

SegmentPtr expand_plain_text(RecordReader& reader, SegmentWriter& writer) {
  const TextLayout layout = expand_text(reader, writer.row_count(), writer);
  return std::make_shared<PlainTextSegment>(writer.finish(Encoding::kPlainText, Lane::kString, layout));
}

}  // namespace tiercel
