#include "execution/sort/sort_keys.h"

#include <mutex>

#include "execution/sort/row_chunks.h"
#include "execution/sort/sort_kernels.h"
#include "types/mask_bits.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

std::size_t bits_for(const IntegerRange& range) {
  const UInt128 span = range.span();
  const auto high = static_cast<std::uint64_t>(span >> 64);
  return high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<std::uint64_t>(span));
}

// All that order_key() can give for a lane of numbers.
IntegerRange order_key_range(Lane lane) {
  constexpr Int128 kIntervalLimit = Int128{1} << 73;
  switch (lane) {
    case Lane::kFloat32:
      return lane_range(Lane::kInt32);
    case Lane::kFloat64:
      return lane_range(Lane::kInt64);
    case Lane::kInterval:
      return {-kIntervalLimit, kIntervalLimit - 1};
    default:
      return lane_range(lane);
  }
}

struct Measurements {
  IntegerRange range = {kInt128Max, kInt128Min};  // Of the numbers, or of the lengths of text.
  std::size_t shared_bytes = kMaxStringBytes;     // At the start of all text.
};

Measurements measure_text(const Vector& column, std::size_t first_row, std::size_t end_row,
                          std::string_view reference) {
  std::size_t shortest = kMaxStringBytes;
  std::size_t longest = 0;
  for (std::size_t row = first_row; row < end_row; ++row) {
    if (!column.is_valid(row)) continue;
    const StringRef& text = column.values<StringRef>()[row];
    shortest = std::min(shortest, text.size());
    longest = std::max(longest, text.size());
    if (!reference.empty() && !text.view().starts_with(reference)) {
      reference = {reference.begin(), std::ranges::mismatch(reference, text.view()).in1};
    }
  }
  return {{static_cast<Int128>(shortest), static_cast<Int128>(longest)}, reference.size()};
}

// The column has a row that is not NULL.
Measurements measure(const Vector& column, std::size_t row_count, QueryContext& context) {
  const bool is_text = column.lane == Lane::kString;
  if (!is_text && (!is_integer_lane(column.lane) || !context.optimizations.enabled("packed_sort_keys"))) {
    return {.range = order_key_range(column.lane)};
  }
  std::size_t first_valid_row = 0;
  while (!column.is_valid(first_valid_row)) ++first_valid_row;
  Measurements total;
  std::mutex mutex;
  RowChunks(row_count).for_each(context, [&](const RowChunks::Chunk& chunk) {
    Arena arena(context.memory);
    const Measurements part =
        is_text ? measure_text(column, chunk.first_row, chunk.first_row + chunk.row_count,
                               column.values<StringRef>()[first_valid_row].view())
                : Measurements{measure_range(slice(column, chunk.first_row, chunk.row_count, arena), chunk.row_count)};
    const std::scoped_lock lock(mutex);
    total = {total.range.unite(part.range), std::min(total.shared_bytes, part.shared_bytes)};
  });
  return total;
}

bool is_consecutive(const RowIndex* rows, std::size_t count) {
  if (rows[count - 1] - rows[0] != count - 1) return false;
  RowIndex differences = 0;
  for (RowIndex i = 0; i < count; ++i) differences |= rows[i] ^ (rows[0] + i);
  return differences == 0;
}

}  // namespace

SortKeys::SortKeys(std::span<const Vector> columns, std::span<const SortColumn> keys, std::size_t row_count,
                   QueryContext& context)
    : row_bits_(std::bit_width(row_count)), row_mask_(low_bits(row_bits_)) {
  for (const SortColumn& key : keys) {
    const Vector& column = columns[key.position];
    add_key(column.is_dictionary() ? column.codes() : column, key, row_count, context);
  }
  std::erase_if(segments_, [](const Segment& segment) { return segment.bit_count == 0; });
}

void SortKeys::add_key(const Vector& column, const SortColumn& key, std::size_t row_count, QueryContext& context) {
  using Kind = Segment::Kind;
  const std::size_t valid_count = column.validity == nullptr ? row_count : count_set_bits(column.validity, row_count);
  if (valid_count == 0) return;
  if (valid_count != row_count) segments_.push_back({Kind::kNullFlag, column, !key.nulls_first, 1});
  const auto [range, shared_bytes] = measure(column, row_count, context);
  const bool is_text = column.lane == Lane::kString;
  if (is_text) {
    const std::size_t shared_bits = shared_bytes * 8;
    segments_.push_back({Kind::kText, column, key.descending, static_cast<std::size_t>(range.max) * 8 - shared_bits,
                         static_cast<Int128>(shared_bits)});
  }
  segments_.push_back(
      {is_text ? Kind::kTextLength : Kind::kNumber, column, key.descending, bits_for(range), range.min});
}

SortKeys::Cursor SortKeys::for_each_field(Cursor cursor, FunctionRef<void(const Field&)> visit) const {
  for (std::size_t free_bits = 64 - row_bits_; free_bits != 0 && !at_end(cursor);) {
    const Segment& segment = segments_[cursor.segment];
    const std::size_t taken = std::min({free_bits, segment.bit_count - cursor.bit, std::size_t{kMaxTextBits}});
    visit({segment, cursor.bit, static_cast<unsigned>(taken)});
    free_bits -= taken;
    cursor.bit += taken;
    if (cursor.bit == segment.bit_count) cursor = {cursor.segment + 1, 0};
  }
  return cursor;
}

SortKeys::Cursor SortKeys::next(Cursor cursor) const {
  return for_each_field(cursor, [](const Field&) {});
}

void SortKeys::append_field(const Field& field, const Vector& values, std::size_t count, std::uint64_t* words,
                            Arena& scratch) {
  const Segment& segment = field.segment;
  const auto append_numbers = [&](const Vector& numbers) {
    const auto low_bit = static_cast<unsigned>(segment.bit_count - field.first_bit - field.bit_count);
    append_number_bits(numbers, count, segment.base, low_bit, field.bit_count, words);
  };
  switch (segment.kind) {
    case Segment::Kind::kNullFlag: {
      auto* flags = scratch.allocate<std::int8_t>(count);
      mask_to_bytes(values.validity, count, flags);
      return append_numbers(flat_vector(flags));
    }
    case Segment::Kind::kNumber:
      append_numbers(values);
      break;
    case Segment::Kind::kText:
      append_text_bits(values.values<StringRef>(), count, static_cast<std::size_t>(segment.base) + field.first_bit,
                       field.bit_count, words);
      break;
    case Segment::Kind::kTextLength: {
      auto* lengths = scratch.allocate<std::int32_t>(count);
      for (std::size_t i = 0; i < count; ++i)
        lengths[i] = static_cast<std::int32_t>(values.values<StringRef>()[i].size());
      append_numbers(flat_vector(lengths));
      break;
    }
  }
  if (values.validity == nullptr) return;
  const std::uint64_t field_mask = low_bits(field.bit_count);
  for (std::size_t i = 0; i < count; ++i) words[i] &= ~(test_bit(values.validity, i) ? 0 : field_mask);
}

void SortKeys::encode(Cursor cursor, const RowIndex* rows, std::size_t count, std::uint64_t* words,
                      Arena& scratch) const {
  for (std::size_t first = 0; first < count; first += kBatchRows) {
    const std::size_t size = std::min(kBatchRows, count - first);
    const bool consecutive = is_consecutive(rows + first, size);
    scratch.reset();
    std::fill_n(words + first, size, 0);
    std::uint64_t inverted_bits = 0;
    const void* fetched_column = nullptr;
    Vector values;
    for_each_field(cursor, [&](const Field& field) {
      const Vector& column = field.segment.column;
      if (std::exchange(fetched_column, column.data) != column.data) {
        values = consecutive ? slice(column, rows[first], size, scratch) : gather(column, rows + first, size, scratch);
      }
      append_field(field, values, size, words + first, scratch);
      inverted_bits = inverted_bits << field.bit_count | (field.segment.inverted ? low_bits(field.bit_count) : 0);
    });
    finish_sort_words(rows + first, size, inverted_bits, row_bits_, words + first);
  }
}

bool SortKeys::rest_of_text_ties(Cursor cursor, std::uint64_t reference, std::span<const std::uint64_t> words) const {
  const Segment& segment = segments_[cursor.segment];
  if (segment.kind != Segment::Kind::kText) return false;
  if (!segment.column.is_valid(row_of(reference))) return true;
  const auto* texts = segment.column.values<StringRef>();
  const StringRef& first = texts[row_of(reference)];
  const std::size_t compared_bytes = (static_cast<std::size_t>(segment.base) + cursor.bit) / 8;
  return std::ranges::all_of(words, [&](std::uint64_t word) {
    const StringRef& text = texts[row_of(word)];
    return std::max(text.size(), first.size()) <= compared_bytes || text == first;
  });
}

}  // namespace tiercel
