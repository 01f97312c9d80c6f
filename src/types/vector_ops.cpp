// Selecting and copying the rows of vectors.
#include "types/vector_ops.h"

#include <algorithm>

#include "common/error.h"
#include "types/mask_bits.h"
#include "types/vector_arrays.h"

namespace tiercel {
namespace {

// Compressing costs by the bytes of all rows, though never less than four a row, and gathering by the selected rows.
bool should_gather(Lane lane, std::size_t selected_count, std::size_t row_count) {
  return selected_count * 64 < row_count * std::max<std::size_t>(lane_bytes(lane), 4);
}

template <typename T>
T* copy_array(const T* source, std::size_t count, Arena& arena) {
  T* copy = arena.allocate<T>(count);
  std::copy_n(source, count, copy);
  return copy;
}

// A NULL may point to any string, however long.
void copy_long_strings(StringRef* strings, const std::uint64_t* validity, std::size_t count, Arena& arena) {
  for (std::size_t row = 0; row < count; ++row) {
    if (strings[row].is_inline()) continue;
    const bool is_null = validity != nullptr && !test_bit(validity, row);
    strings[row] = is_null ? StringRef{} : copy_string(strings[row].view(), arena);
  }
}

}  // namespace

Vector gather(Vector vector, const RowIndex* rows, std::size_t selected_count, Arena& arena) {
  if (vector.is_constant()) return vector;
  const std::size_t width = lane_bytes(vector.lane);
  auto* data = arena.allocate<std::byte>(selected_count * width);
  gather_array(std::exchange(vector.data, data), width, rows, selected_count, data);
  if (vector.validity != nullptr) {
    auto* validity = arena.allocate<std::uint64_t>(mask_words(selected_count));
    gather_bits(std::exchange(vector.validity, validity), rows, selected_count, validity);
  }
  return vector;
}

Vector compress(Vector vector, const std::uint64_t* mask, std::size_t row_count, std::size_t selected_count,
                Arena& arena) {
  if (vector.is_constant() || selected_count == row_count) return vector;
  const std::size_t width = lane_bytes(vector.lane);
  auto* data = arena.allocate<std::byte>(selected_count * width);
  compress_array(std::exchange(vector.data, data), width, mask, row_count, data);
  if (vector.validity != nullptr) {
    auto* validity = arena.allocate<std::uint64_t>(mask_words(selected_count));
    compress_bits(std::exchange(vector.validity, validity), mask, row_count, validity);
  }
  return vector;
}

void filter_batch(Batch& batch, const std::uint64_t* mask, Arena& arena) {
  const std::size_t row_count = batch.row_count;
  const std::size_t selected_count = count_set_bits(mask, row_count);
  batch.row_count = selected_count;
  if (selected_count == row_count || selected_count == 0) return;
  RowIndex* rows = nullptr;
  for (Vector& column : batch.columns) {
    if (!should_gather(column.lane, selected_count, row_count)) {
      column = compress(column, mask, row_count, selected_count, arena);
      continue;
    }
    if (rows == nullptr) {
      rows = arena.allocate<RowIndex>(selected_count);
      mask_to_rows(mask, row_count, 0, rows);
    }
    column = gather(column, rows, selected_count, arena);
  }
}

Vector slice(Vector vector, std::size_t first_row, std::size_t row_count, Arena& arena) {
  if (vector.is_constant()) return vector;
  vector.data = vector.values<std::byte>() + first_row * lane_bytes(vector.lane);
  if (vector.validity == nullptr) return vector;
  if (first_row % 64 == 0) {
    vector.validity += first_row / 64;
  } else {
    auto* validity = arena.allocate_zeroed<std::uint64_t>(mask_words(row_count));
    copy_bits(std::exchange(vector.validity, validity), first_row, row_count, validity, 0);
  }
  return vector;
}

Vector copy_vector(Vector vector, std::size_t row_count, Arena& arena) {
  const std::size_t count = vector.is_constant() ? 1 : row_count;
  Vector copy = vector;
  if (vector.is_dictionary() && !vector.stable) copy = {.lane = vector.value_lane()};
  const std::size_t width = lane_bytes(copy.lane);
  auto* data = arena.allocate<std::byte>(count * width);
  if (copy.form == vector.form) {
    std::copy_n(vector.values<std::byte>(), count * width, data);
  } else {
    decode_array(vector.dictionary->values.data, width, vector.data, vector.lane, count, data);
  }
  if (copy.lane == Lane::kString && !vector.stable)
    copy_long_strings(reinterpret_cast<StringRef*>(data), vector.validity, count, arena);
  copy.data = data;
  copy.validity = vector.validity == nullptr ? nullptr : copy_array(vector.validity, mask_words(count), arena);
  copy.stable = true;
  return copy;
}

Batch copy_batch(const Batch& batch, Arena& arena) {
  Batch copy = batch;
  for (Vector& column : copy.columns) column = copy_vector(column, batch.row_count, arena);
  return copy;
}

const std::uint64_t* intersect_validity(const std::uint64_t* a, const std::uint64_t* b, std::size_t row_count,
                                        Arena& arena) {
  if (a == nullptr || a == b) return b;
  if (b == nullptr) return a;
  std::uint64_t* both = copy_array(a, mask_words(row_count), arena);
  intersect_mask(both, b, row_count);
  return both;
}

IntegerRange measure_range(Vector vector, std::size_t row_count) {
  TIERCEL_CHECK(!vector.is_dictionary() && is_integer_lane(vector.lane));
  return measure_array(vector.data, vector.lane, vector.validity,
                       vector.is_constant() ? std::min<std::size_t>(row_count, 1) : row_count);
}

}  // namespace tiercel
