#include "formats/arrow/arrow_nested.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "formats/arrow/arrow_column.h"
#include "functions/nested/nested_support.h"
#include "types/nested.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using enum ArrowLayout;

constexpr std::size_t kMaxElements = std::numeric_limits<std::int32_t>::max();

// Rows [first, first + count) of a child.
struct Range {
  std::size_t first = 0;
  std::size_t count = 0;
};

class NestedReader {
 public:
  NestedReader(const ArrowFormat& format, const ArrowArray& array, std::span<const ArrowDictionary> dictionaries,
               std::size_t first, std::size_t count, Arena& arena)
      : format_(format),
        array_(array),
        dictionaries_(dictionaries),
        first_(static_cast<std::size_t>(array.offset) + first),
        count_(count),
        arena_(arena),
        validity_(format.is_union() ? nullptr : read_arrow_validity(array, first, count, arena)) {}

  Vector read() const { return format_.is_union() ? unions() : format_.layout == kStruct ? structs() : lists(); }

 private:
  Vector read_child(std::size_t child, Range rows) const {
    const ArrowField& field = format_.children[child];
    if (rows.count == 0) return null_vector(field.values.type.full_lane());
    return read_arrow_column(field, *array_.children[child],
                             dictionaries_.empty() ? ArrowDictionary{} : dictionaries_[child], rows.first, rows.count,
                             arena_);
  }

  // The ranges of a child end to end, which hold `total` rows. They may overlap, and lie in any order.
  Vector read_ranges(std::size_t child, std::span<const Range> ranges, std::size_t total) const {
    if (total > kMaxElements) {
      throw Error(ErrorCode::kLimitExceeded, "{} consecutive rows hold 2^31 elements or more", count_);
    }
    if (total == 0) return read_child(child, {});
    std::size_t low = std::numeric_limits<std::size_t>::max();
    std::size_t high = 0;
    bool is_one_run = true;
    for (const Range& range : ranges) {
      if (range.count == 0) continue;
      is_one_run = is_one_run && (high == 0 || range.first == high);
      low = std::min(low, range.first);
      high = std::max(high, range.first + range.count);
    }
    if (is_one_run) return read_child(child, {low, total});
    if (high - low > std::min(4 * total + kBatchRows, kMaxElements)) return read_scattered(child, ranges);
    auto* rows = arena_.allocate<RowIndex>(total);
    RowIndex* next = rows;
    for (const Range& range : ranges) {
      std::iota(next, next + range.count, static_cast<RowIndex>(range.first - low));
      next += range.count;
    }
    return gather(read_child(child, {low, high - low}), rows, total, arena_);
  }

  Vector read_scattered(std::size_t child, std::span<const Range> ranges) const {
    std::vector<VectorPiece> pieces;
    for (const Range& range : ranges) {
      if (range.count != 0) pieces.push_back({read_child(child, range), range.count});
    }
    return concatenate(pieces, {.lane = format_.children[child].values.type.full_lane()}, arena_);
  }

  Range checked_range(std::size_t child, std::int64_t first, Int128 count) const {
    require_of_arrow(first >= 0 && count >= 0 && first + count <= array_.children[child]->length,
                     "an offset lies outside its child array");
    return {static_cast<std::size_t>(first), static_cast<std::size_t>(count)};
  }

  std::int64_t number(std::size_t buffer, std::size_t row) const {
    return load_arrow_integer(array_.buffers[buffer], format_.width, row);
  }

  Range elements_of(std::size_t row) const {
    if (format_.layout == kFixedList) return {row * format_.width, format_.width};
    const std::int64_t first = number(1, row);
    return checked_range(0, first, format_.layout == kListView ? number(2, row) : Int128{number(1, row + 1)} - first);
  }

  Vector lists() const {
    auto* ranges = arena_.allocate<Range>(count_);
    auto* offsets = arena_.allocate<std::uint64_t>(count_ + 1);
    offsets[0] = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      ranges[i] = validity_ == nullptr || test_bit(validity_, i) ? elements_of(first_ + i) : Range{};
      offsets[i + 1] = offsets[i] + std::min(ranges[i].count, kMaxElements + 1);
    }
    Vector elements = read_ranges(0, {ranges, count_}, offsets[count_]);
    if (format_.type != TypeId::kMap) return pack_lists({offsets, elements}, validity_, format_.type, count_, arena_);
    if (offsets[count_] != 0) elements = flatten(elements, offsets[count_], arena_);
    require_of_arrow(offsets[count_] == 0 || elements.validity == nullptr ||
                         count_set_bits(elements.validity, offsets[count_]) == offsets[count_],
                     "an entry of a map is NULL");
    const Vector maps = pack_lists({offsets, elements}, validity_, format_.type, count_, arena_);
    for (const StringRef& map : std::span(maps.values<StringRef>(), count_)) check_map_keys(format_.type, map.view());
    return maps;
  }

  Vector structs() const {
    std::vector<Vector> fields;
    for (std::size_t i = 0; i < format_.children.size(); ++i) fields.push_back(read_child(i, {first_, count_}));
    return pack_structs(fields, validity_, format_.type, count_, arena_);
  }

  // A member's value in the rows that have its tag, and NULL in the others.
  Vector member(std::size_t child, const std::int16_t* tags) const {
    auto* chosen = arena_.allocate_zeroed<std::uint64_t>(mask_words(count_));
    for (std::size_t i = 0; i < count_; ++i) {
      if (static_cast<std::size_t>(tags[i]) == child) set_bit(chosen, i);
    }
    Vector values = format_.layout == kDenseUnion ? dense_member(child, chosen) : read_child(child, {first_, count_});
    values = flatten(values, count_, arena_);
    values.validity = intersect_validity(chosen, values.validity, count_, arena_);
    return values;
  }

  Vector dense_member(std::size_t child, const std::uint64_t* chosen) const {
    std::vector<Range> ranges;
    auto* places = arena_.allocate_zeroed<RowIndex>(count_);
    for_each_set_bit(chosen, count_, [&](std::size_t i) {
      places[i] = static_cast<RowIndex>(ranges.size());
      ranges.push_back(checked_range(child, number(1, first_ + i), 1));
    });
    return gather(read_ranges(child, ranges, ranges.size()), places, count_, arena_);
  }

  // Arrow's unions have no NULLs of their own, so one whose member is NULL is NULL.
  Vector unions() const {
    const auto* codes = static_cast<const std::int8_t*>(array_.buffers[0]) + first_;
    auto* tags = arena_.allocate<std::int16_t>(count_);
    for (std::size_t i = 0; i < count_; ++i) {
      tags[i] = static_cast<std::int16_t>(std::ranges::find(format_.type_ids, codes[i]) - format_.type_ids.begin());
      require_of_arrow(tags[i] < std::ssize(format_.type_ids), "a union has a tag that its type does not");
    }
    std::vector<Vector> fields = {flat_vector(tags)};
    auto* validity = arena_.allocate_zeroed<std::uint64_t>(mask_words(count_));
    for (std::size_t child = 0; child < format_.children.size(); ++child) {
      const Vector& values = fields.emplace_back(member(child, tags));
      for (std::size_t word = 0; word < mask_words(count_); ++word) validity[word] |= values.validity[word];
    }
    return pack_structs(fields, validity, format_.type, count_, arena_);
  }

  const ArrowFormat& format_;
  const ArrowArray& array_;
  std::span<const ArrowDictionary> dictionaries_;
  std::size_t first_;  // From the start of the buffers.
  std::size_t count_;
  Arena& arena_;
  const std::uint64_t* validity_;
};

}  // namespace

void check_arrow_children(const ArrowFormat& format, const ArrowArray& array, Arena& arena) {
  require_of_arrow(
      array.n_children == std::ssize(format.children) && (array.children != nullptr || array.n_children == 0),
      "the array has the wrong number of children");
  const auto end = static_cast<std::size_t>(array.length == 0 ? 0 : array.offset + array.length);
  require_of_arrow(format.layout != kFixedList || Int128{end} * format.width <= kMaxArrowRows, "the array is too long");
  const std::size_t child_rows = format.layout == kFixedList                                 ? end * format.width
                                 : format.layout == kStruct || format.layout == kSparseUnion ? end
                                                                                             : 0;
  for (std::size_t i = 0; i < format.children.size(); ++i) {
    check_arrow_column(format.children[i], array.children[i], child_rows, arena);
  }
}

Vector read_nested_arrow_array(const ArrowFormat& format, const ArrowArray& array,
                               std::span<const ArrowDictionary> dictionaries, std::size_t first, std::size_t count,
                               Arena& arena) {
  return NestedReader(format, array, dictionaries, first, count, arena).read();
}

}  // namespace tiercel
