#include "storage/segment_encoder.h"

#include <algorithm>

#include "storage/encodings/encodings.h"
#include "storage/packing_kernels.h"
#include "types/vector_hash.h"
#include "types/zone_map.h"

namespace tiercel {
namespace {

// Integers are worked on in 64 bits, unless some need more.
Lane working_lane(Lane lane, std::span<const VectorPiece> pieces, Arena& scratch) {
  if (!is_integer_lane(lane)) return lane;
  for (const auto& [vector, row_count] : pieces) {
    if (vector.value_lane() != Lane::kInt128) continue;
    const IntegerRange range = measure_range(flatten(vector, row_count, scratch), row_count);
    if (!range.empty() && lane_for(range) == Lane::kInt128) return Lane::kInt128;
  }
  return Lane::kInt64;
}

// A copy in which each NULL repeats a neighbour, so that it changes no bounds and adds no distinct value.
template <typename T>
T* copy_without_nulls(Vector column, std::size_t row_count, Arena& scratch) {
  T* values = scratch.allocate<T>(row_count);
  std::copy_n(column.values<T>(), row_count, values);
  if (column.validity == nullptr) return values;
  std::size_t source = 0;
  while (!test_bit(column.validity, source)) ++source;
  for (std::size_t row = 0; row < row_count; ++row) {
    source = test_bit(column.validity, row) ? row : source;
    values[row] = column.values<T>()[source];
  }
  return values;
}

const std::uint64_t* sketch_values(Vector values, SegmentWriter& writer) {
  auto* hashes = writer.scratch().allocate<std::uint64_t>(writer.row_count());
  hash_vector(values, writer.row_count(), hashes, writer.scratch());
  for (const std::uint64_t hash : std::span(hashes, writer.row_count())) writer.sketch().add(hash);
  return hashes;
}

// Once it is known whether they ascend.
template <typename T>
void record_descent(const T* values, SegmentWriter& writer) {
  const T* end = values + writer.row_count();
  ZoneMap& zone = writer.zone();
  zone.descending = !zone.ascending && std::is_sorted(values, end, [](const T& a, const T& b) { return b < a; });
  zone.strictly_descending = zone.descending && std::adjacent_find(values, end) == end;
}

template <typename T>
void record_order(const T* values, SegmentWriter& writer) {
  const T* end = values + writer.row_count();
  writer.zone().ascending = std::is_sorted(values, end);
  writer.zone().strictly_ascending = writer.zone().ascending && std::adjacent_find(values, end) == end;
  record_descent(values, writer);
}

SegmentPtr encode_integers(Vector column, SegmentWriter& writer) {
  auto* values = copy_without_nulls<std::int64_t>(column, writer.row_count(), writer.scratch());
  const IntegerProfile profile = profile_integers(values, writer.row_count());
  writer.zone().integers = {profile.min, profile.max};
  writer.zone().ascending = profile.ascending;
  writer.zone().strictly_ascending = profile.strictly_ascending;
  record_descent(values, writer);
  sketch_integers(values, writer.row_count(), writer.sketch());
  return encode_frame_of_reference(values, writer);
}

SegmentPtr encode_wide_integers(Vector column, SegmentWriter& writer) {
  const auto* values = copy_without_nulls<Int128>(column, writer.row_count(), writer.scratch());
  writer.zone().integers = measure_range(flat_vector(values), writer.row_count());
  record_order(values, writer);
  sketch_values(flat_vector(values), writer);
  return encode_plain(flat_vector(values), writer);
}

template <typename T>
SegmentPtr encode_floats(Vector column, SegmentWriter& writer) {
  const T* values = copy_without_nulls<T>(column, writer.row_count(), writer.scratch());
  FloatRange bounds = {values[0], values[0]};
  for (const T value : std::span(values, writer.row_count())) {
    if (float_less(value, bounds.min)) bounds.min = value;
    if (float_less(bounds.max, value)) bounds.max = value;
  }
  writer.zone().floats = bounds;
  sketch_values(flat_vector(values), writer);
  SegmentPtr scaled = try_encode_scaled_floats(flat_vector(values), writer);
  return scaled ? scaled : encode_plain(flat_vector(values), writer);
}

SegmentPtr encode_intervals(Vector column, SegmentWriter& writer) {
  const Vector values = flat_vector(copy_without_nulls<Interval>(column, writer.row_count(), writer.scratch()));
  sketch_values(values, writer);
  return encode_plain(values, writer);
}

SegmentPtr encode_text(Vector column, SegmentWriter& writer) {
  auto* strings = copy_without_nulls<StringRef>(column, writer.row_count(), writer.scratch());
  record_order(strings, writer);
  const std::uint64_t* hashes = sketch_values(flat_vector(strings), writer);
  if (SegmentPtr coded = try_encode_dictionary_text(strings, hashes, writer)) return coded;
  return encode_plain_text(strings, column.validity, writer);
}

}  // namespace

SegmentPtr encode_segment(const Type& type, std::span<const VectorPiece> pieces, Arena& scratch) {
  return encode_segment(type.full_lane(), pieces, scratch);
}

SegmentPtr encode_segment(Lane lane, std::span<const VectorPiece> pieces, Arena& scratch) {
  std::size_t row_count = 0;
  for (const VectorPiece& piece : pieces) row_count += piece.row_count;
  lane = working_lane(lane, pieces, scratch);
  const Vector column = concatenate(pieces, {.lane = lane}, scratch);
  SegmentWriter writer(row_count, column.validity, scratch);
  if (writer.zone().null_count == row_count) return encode_all_null(lane, writer);
  switch (lane) {
    case Lane::kInt128:
      return encode_wide_integers(column, writer);
    case Lane::kFloat32:
      return encode_floats<float>(column, writer);
    case Lane::kFloat64:
      return encode_floats<double>(column, writer);
    case Lane::kInterval:
      return encode_intervals(column, writer);
    case Lane::kString:
      return encode_text(column, writer);
    default:
      return encode_integers(column, writer);
  }
}

}  // namespace tiercel
