#include "formats/parquet/plain_values.h"

#include <algorithm>

#include "formats/parquet/decoding_kernels.h"
#include "formats/parquet/value_conversion.h"
#include "types/filter_kernels.h"
#include "types/text_search.h"

namespace tiercel::parquet {
namespace {

constexpr std::size_t kSizeBytes = 4;

template <std::size_t kWidth>
void pick_bytes(const char* from, std::size_t width, const RowIndex* indexes, std::size_t count, char* to) {
  if (kWidth != 0) width = kWidth;
  for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * width, from + indexes[i] * width, width);
}

}  // namespace

PlainValues::PlainValues(const ColumnType& column, ByteCursor& cursor, std::size_t count, Arena& arena)
    : column_(&column), bytes_(cursor.rest().data()), count_(count) {
  const std::size_t size = cursor.rest().size();
  require(count <= size / (column.value_bytes == 0 ? kSizeBytes : column.value_bytes), kTooFewValues);
  if (column.value_bytes != 0) {
    cursor.take(count * column.value_bytes);
    return;
  }
  constexpr std::size_t kSpareOffsets = 1 + kSimdPadding / sizeof(std::int32_t);
  auto* offsets = arena.allocate<std::int32_t>(count + kSpareOffsets);
  const char* const bytes = bytes_;
  std::size_t position = 0;
  for (std::size_t i = 0; i < count; ++i) {
    offsets[i] = static_cast<std::int32_t>(position);
    position += kSizeBytes + load<std::uint32_t>(bytes + position);
    require(position <= size, kTooFewValues);
  }
  std::fill_n(offsets + count, kSpareOffsets, static_cast<std::int32_t>(position));
  offsets_ = offsets;
  cursor.take(position);
}

inline StringRef PlainValues::string_at(std::size_t index) const {
  const std::size_t begin = offsets_[index] + kSizeBytes;
  return StringRef::from_padded(bytes_ + begin, offsets_[index + 1] - begin);
}

Vector PlainValues::from_strings(const StringRef* strings, std::size_t count, std::size_t first, std::size_t end,
                                 Arena& arena) const {
  constexpr std::size_t kMaxValuesPerPicked = 16;
  // Sizes below 128 read as ASCII between the strings, so one pass may check them all.
  const bool is_checked = column_->type == TypeId::kVarchar && end - first <= count * kMaxValuesPerPicked &&
                          is_ascii({bytes_ + offsets_[first], bytes_ + offsets_[end]});
  return is_checked ? flat_vector(strings) : from_byte_arrays(*column_, strings, count, arena);
}

Vector PlainValues::slice(std::size_t first, std::size_t count, Arena& arena) const {
  if (offsets_ == nullptr) return from_fixed_width(*column_, bytes_ + first * column_->value_bytes, count, arena);
  auto* strings = arena.allocate<StringRef>(count);
  const PlainValues values = *this;  // A copy stays in registers.
  for (std::size_t i = 0; i < count; ++i) strings[i] = values.string_at(first + i);
  return from_strings(strings, count, first, first + count, arena);
}

Vector PlainValues::pick(const RowIndex* indexes, std::size_t count, Arena& arena) const {
  if (offsets_ == nullptr) {
    const std::size_t width = column_->value_bytes;
    char* picked = arena.allocate<char>(count * width);
    (width == 4 ? pick_bytes<4> : width == 8 ? pick_bytes<8> : pick_bytes<0>)(bytes_, width, indexes, count, picked);
    return from_fixed_width(*column_, picked, count, arena);
  }
  auto* strings = arena.allocate<StringRef>(count);
  const PlainValues values = *this;
  for (std::size_t i = 0; i < count; ++i) strings[i] = values.string_at(indexes[i]);
  return from_strings(strings, count, indexes[0], indexes[count - 1] + 1, arena);
}

std::uint64_t* PlainValues::search(const TextPattern& pattern, Arena& arena) const {
  // The sweep takes each string with its size before it, so it may find too many.
  auto* matches = arena.allocate_zeroed<std::uint64_t>(mask_words(count_));
  search_packed_text({bytes_, offsets_}, count_, {.middles = pattern.middles}, matches);
  keep_rows_if(count_, matches, [&](std::size_t index) { return pattern.matches(string_at(index).view()); });
  return matches;
}

}  // namespace tiercel::parquet
