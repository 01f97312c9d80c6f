// Text as its distinct values in ascending byte order, and a packed code for each row.
//
// Every entry is some row's value, so the entries are a subset of any table-wide dictionary, and the map from these
// codes to that one's ascends. Where both have the same size, the codes are the same.
#include <algorithm>
#include <mutex>
#include <numeric>

#include "storage/disk/disk_writer.h"
#include "storage/encodings/encodings.h"
#include "storage/encodings/layouts.h"
#include "types/filter_kernels.h"
#include "types/text_filter.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using Layout = DictionaryTextLayout;

// For each entry, its code in another dictionary, in that one's lane.
struct CodeMap {
  std::uint64_t dictionary_id;
  Buffer storage;
  Vector codes;
};

// `entries` receives the dictionary's array, which points into the text.
Dictionary index_text(const StoredText& text, std::size_t size, Buffer& entries, MemoryPool& memory) {
  entries = memory.allocate(size * sizeof(StringRef));
  for (std::size_t code = 0; code < size; ++code) entries.as<StringRef>()[code] = text.reference(code);
  return {new_dictionary_id(), flat_vector(entries.as<StringRef>()), size, true};
}

std::size_t read_dictionary_size(RecordReader& reader) {
  const std::size_t size = reader.read_unsigned(kMaxDictionaryEntries);
  reader.expect(size != 0, "a dictionary is empty");
  return size;
}

void check_order(const Dictionary& dictionary, const RecordReader& reader) {
  const std::span entries(dictionary.values.values<StringRef>(), dictionary.size);
  const auto is_misplaced = [](const StringRef& a, const StringRef& b) { return !(a < b); };
  reader.expect(std::ranges::adjacent_find(entries, is_misplaced) == entries.end(), "a dictionary is out of order");
}

class DictionaryTextSegment final : public Segment {
 public:
  DictionaryTextSegment(Buffer bytes, MemoryPool& memory)
      : Segment(std::move(bytes)),
        memory_(memory),
        codes_(this->bytes().data(), section<Layout>(header().layout)->codes) {
    dictionary_ = index_text(text(), static_cast<std::size_t>(codes_.range().max + 1), entries_, memory);
  }

  const Dictionary* dictionary() const override { return &dictionary_; }

  bool bound_blocks(std::size_t first_row, std::span<ZoneBounds> blocks) const override {
    const StoredText entries = text();
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const IntegerRange codes = codes_.block_range(first_row / kBlockRows + i);
      blocks[i].min_text = entries[static_cast<std::size_t>(codes.min)];
      blocks[i].max_text = entries[static_cast<std::size_t>(codes.max)];
    }
    return true;
  }

  void compress_values(DiskWriter& dictionary, DiskWriter& values) const override {
    dictionary.write_unsigned(dictionary_.size);
    text().compress(dictionary_.size, dictionary);
    codes_.compress(values);
  }

 private:
  StoredText text() const { return {bytes().data(), section<Layout>(header().layout)->entries}; }

  void filter_values(const ColumnFilter& filter, const ColumnLayout& layout, RowSpan rows, std::uint64_t* mask,
                     Arena& arena) const override {
    if (!tests_codes(filter)) return codes_.filter(filter_on_codes(filter, dictionary_, arena), rows, mask);
    const std::shared_ptr<const CodeMap> map = map_to(layout.dictionary);
    if (!map) return codes_.filter(filter, rows, mask);
    auto* wanted = arena.allocate<std::uint64_t>(mask_words(dictionary_.size));
    fill_mask(wanted, dictionary_.size);
    apply_filter(filter, map->codes, dictionary_.size, wanted, arena);
    codes_.filter(filter_of_mask(wanted, dictionary_.size), rows, mask);
  }

  Vector read_values(std::size_t first_row, const RowSelection& selection, const ColumnLayout& layout,
                     Arena& arena) const override {
    const Dictionary* dictionary = layout.dictionary != nullptr ? layout.dictionary : &dictionary_;
    const std::shared_ptr<const CodeMap> map = map_to(dictionary);
    Vector result = codes_.read(first_row, selection, map ? Lane::kInt32 : dictionary->code_lane(), 1, arena);
    if (map) result = gather(map->codes, result.values<RowIndex>(), selection.count, arena);
    result.form = VectorForm::kDictionary;
    result.dictionary = dictionary;
    return result;
  }

  // Null for the identity. The last map is kept, since a table's dictionary seldom changes.
  std::shared_ptr<const CodeMap> map_to(const Dictionary* target) const {
    if (target == nullptr || target->size == dictionary_.size) return nullptr;
    const std::scoped_lock lock(mutex_);
    if (!last_map_ || last_map_->dictionary_id != target->id) last_map_ = build_map(*target);
    return last_map_;
  }

  std::shared_ptr<const CodeMap> build_map(const Dictionary& target) const {
    const Lane lane = target.code_lane();
    Buffer storage = memory_.allocate(dictionary_.size * lane_bytes(lane));
    const auto* entries = entries_.as<StringRef>();
    std::size_t mapped = lower_bound_code(target, entries[0].view());
    dispatch_integer_lane(lane, [&]<typename T>(T) {
      for (std::size_t code = 0; code < dictionary_.size; ++code, ++mapped) {
        while (!(target.values.values<StringRef>()[mapped] == entries[code])) ++mapped;
        storage.as<T>()[code] = static_cast<T>(mapped);
      }
    });
    const Vector codes = {.data = storage.data(), .lane = lane};
    return std::make_shared<CodeMap>(CodeMap{target.id, std::move(storage), codes});
  }

  MemoryPool& memory_;
  PackedIntegers codes_;
  Buffer entries_;
  Dictionary dictionary_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const CodeMap> last_map_;  // Guarded by mutex_.
};

// Numbers the distinct strings in order of appearance. Returns them, or none if there are too many.
std::span<StringRef> number_strings(const StringRef* strings, const std::uint64_t* hashes, std::size_t row_count,
                                    std::int64_t* codes, Arena& arena) {
  const std::size_t capacity = std::min(row_count, kMaxDictionaryEntries);
  const std::size_t slot_mask = std::bit_ceil(capacity * 2) - 1;
  auto* slots = arena.allocate_zeroed<std::uint32_t>(slot_mask + 1);  // One more than the code.
  auto* entries = arena.allocate<StringRef>(capacity);
  std::uint32_t size = 0;
  for (std::size_t row = 0; row < row_count; ++row) {
    std::size_t slot = hashes[row] & slot_mask;
    while (slots[slot] != 0 && !(entries[slots[slot] - 1] == strings[row])) slot = (slot + 1) & slot_mask;
    if (slots[slot] == 0) {
      if (size == capacity) return {};
      entries[size] = strings[row];
      slots[slot] = ++size;
    }
    codes[row] = slots[slot] - 1;
  }
  return {entries, size};
}

// Renumbers the codes to match.
const StringRef* sort_entries(std::span<const StringRef> entries, std::span<std::int64_t> codes, Arena& arena) {
  auto* order = arena.allocate<RowIndex>(entries.size());
  std::iota(order, order + entries.size(), 0);
  std::sort(order, order + entries.size(), [&](RowIndex a, RowIndex b) { return entries[a] < entries[b]; });
  auto* sorted = arena.allocate<StringRef>(entries.size());
  auto* ranks = arena.allocate<RowIndex>(entries.size());
  for (RowIndex rank = 0; rank < entries.size(); ++rank) {
    sorted[rank] = entries[order[rank]];
    ranks[order[rank]] = rank;
  }
  for (std::int64_t& code : codes) code = ranks[code];
  return sorted;
}

}  // namespace

SegmentPtr try_encode_dictionary_text(const StringRef* strings, const std::uint64_t* hashes, SegmentWriter& writer) {
  if (!may_fit_dictionary(writer.sketch())) return nullptr;
  const std::size_t row_count = writer.row_count();
  auto* codes = writer.scratch().allocate<std::int64_t>(row_count);
  const std::span<StringRef> entries = number_strings(strings, hashes, row_count, codes, writer.scratch());
  std::size_t entry_bytes = 0;
  for (const StringRef& entry : entries) entry_bytes += entry.size();
  // Values that barely repeat save no space. They are kept only if they could join a table-wide dictionary.
  if (entries.empty() || (entries.size() > row_count / 2 && entry_bytes > kMaxDictionaryBytes)) return nullptr;

  const StringRef* sorted = sort_entries(entries, {codes, row_count}, writer.scratch());
  writer.set_text_bounds(sorted[0].view(), sorted[entries.size() - 1].view());
  const Layout layout = {store_text(sorted, entries.size(), writer), pack_integers(codes, writer)};
  return std::make_shared<DictionaryTextSegment>(writer.finish(Encoding::kDictionaryText, Lane::kString, layout),
                                                 writer.scratch().pool());
}

SegmentPtr expand_dictionary_text(RecordReader& dictionary, RecordReader& codes, SegmentWriter& writer) {
  const std::size_t size = read_dictionary_size(dictionary);
  const Layout layout = {expand_text(dictionary, size, writer), expand_packed_integers(codes, writer)};
  codes.expect(layout.codes.min == 0 && std::cmp_equal(layout.codes.max, size - 1),
               "codes do not fit their dictionary");
  const auto segment = std::make_shared<DictionaryTextSegment>(
      writer.finish(Encoding::kDictionaryText, Lane::kString, layout), writer.scratch().pool());
  check_order(*segment->dictionary(), dictionary);
  return segment;
}

std::shared_ptr<const Dictionary> expand_dictionary(const ZoneMap& zone, RecordReader& reader, MemoryPool& memory) {
  struct Owner {
    Buffer text;
    Buffer entries;
    Dictionary dictionary;
  };
  const std::size_t size = read_dictionary_size(reader);
  Arena scratch(memory);
  SegmentWriter writer(size, nullptr, scratch);
  writer.zone().max_string_bytes = zone.max_string_bytes;
  const TextLayout layout = expand_text(reader, size, writer);
  const auto owner = std::make_shared<Owner>();
  owner->text = writer.finish(Encoding::kPlainText, Lane::kString, layout);
  reader.expect(reader.at_end(), "a dictionary has bytes to spare");
  owner->dictionary = index_text({owner->text.data(), layout}, size, owner->entries, memory);
  check_order(owner->dictionary, reader);
  return {owner, &owner->dictionary};
}

}  // namespace tiercel
