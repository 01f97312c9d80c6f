#include "formats/parquet/chunk_statistics.h"

#include <limits>

#include "formats/parquet/byte_cursor.h"
#include "types/zone_map.h"

namespace tiercel::parquet {
namespace {

// Signed numbers have always had one order. Anything else is trusted only if the file names the order that it used.
bool has_usable_bounds(const ColumnType& column, const Statistics& stated, const std::vector<bool>& has_known_order) {
  if (!stated.min || !stated.max) return false;
  const bool states_order = column.leaf < has_known_order.size();
  if (states_order && !has_known_order[column.leaf]) return false;
  if (column.type.is_string() || column.conversion == Conversion::kUnsigned) {
    if (!states_order || stated.signed_order) return false;
    if (column.type.is_string()) return true;
  }
  return physical_lane(column.physical) != Lane::kString && column.value_bytes != 0 &&
         stated.min->size() == column.value_bytes && stated.max->size() == column.value_bytes;
}

Int128 integer_bound(const ColumnType& column, std::string_view bytes) {
  const Int128 value = bytes.size() == 4 ? load<std::int32_t>(bytes.data()) : load<std::int64_t>(bytes.data());
  switch (column.conversion) {
    case Conversion::kUnsigned:
      return value & column.type.range().max;
    case Conversion::kMillis:
      return value * 1000;
    case Conversion::kNanos:
      return value / 1000;
    default:
      return value;
  }
}

double float_bound(std::string_view bytes) {
  return bytes.size() == 4 ? load<float>(bytes.data()) : load<double>(bytes.data());
}

std::optional<std::uint64_t> count_up_to(std::optional<std::int64_t> stated, std::uint64_t limit) {
  if (!stated || *stated < 0 || static_cast<std::uint64_t>(*stated) > limit) return std::nullopt;
  return static_cast<std::uint64_t>(*stated);
}

}  // namespace

ChunkStatistics::ChunkStatistics(const ParquetFile& file, const RowGroup& group, std::size_t column)
    : column_(file.columns[column]),
      stated_(group.chunks[column_.leaf].statistics),
      row_count_(group.row_count),
      has_bounds_(has_usable_bounds(column_, stated_, file.metadata.has_known_order)) {}

std::optional<std::uint64_t> ChunkStatistics::null_count() const {
  return column_.optional ? count_up_to(stated_.null_count, row_count_) : 0;
}

std::optional<std::uint64_t> ChunkStatistics::distinct_count() const {
  return count_up_to(stated_.distinct_count, row_count_);
}

std::optional<IntegerRange> ChunkStatistics::integer_bounds() const {
  if (!has_bounds_ || !column_.type.is_integral()) return std::nullopt;
  const IntegerRange bounds{integer_bound(column_, *stated_.min), integer_bound(column_, *stated_.max)};
  return bounds.empty() ? std::nullopt : std::optional(bounds);
}

bool ChunkStatistics::rules_out(const ColumnFilter& filter) const {
  const ZoneVerdict values = bounds_rule_out(filter) ? ZoneVerdict::kNoRow : ZoneVerdict::kSomeRows;
  const auto nulls = null_count();
  return (nulls ? judge_with_nulls(filter, values, *nulls, row_count_) : values) == ZoneVerdict::kNoRow;
}

bool ChunkStatistics::bounds_rule_out(const ColumnFilter& filter) const {
  constexpr ZoneVerdict kNoRow = ZoneVerdict::kNoRow;
  if (!has_bounds_) return false;
  if (column_.type.is_string()) {
    // A bound that was cut short is still a bound, though it may not be a value.
    return *stated_.min <= *stated_.max && judge_text(filter, *stated_.min, *stated_.max) == kNoRow;
  }
  if (column_.type.is_floating()) {
    // Bounds leave NaN out, so any chunk may hold one. Old writers let it in, and their bounds then mean nothing.
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    const FloatRange bounds{float_bound(*stated_.min), float_bound(*stated_.max)};
    return bounds.min <= bounds.max && judge_floats(filter, bounds) == kNoRow &&
           judge_floats(filter, {kNan, kNan}) == kNoRow;
  }
  const auto bounds = integer_bounds();
  return bounds && judge_integers(filter, *bounds, row_count_) == kNoRow;
}

}  // namespace tiercel::parquet
