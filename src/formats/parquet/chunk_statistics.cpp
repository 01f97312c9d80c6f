#include "formats/parquet/chunk_statistics.h"

#include <algorithm>
#include <cmath>

#include "formats/parquet/byte_cursor.h"
#include "formats/source_support.h"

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
  if (const auto* is_null = std::get_if<IsNull>(&filter); is_null != nullptr && !is_null->negated) {
    return null_count() == 0U;
  }
  if (null_count() == row_count_) return true;
  if (const auto bounds = integer_bounds()) return integers_admitted_by(filter).intersect(*bounds).empty();
  if (!has_bounds_) return false;
  if (const auto* wanted = std::get_if<FloatRange>(&filter)) return rules_out_floats(*wanted);
  return column_.type.is_string() && rules_out_text(filter);
}

// Bounds leave NaN out, so any row group may hold one. Old writers let it into the bounds, which then mean nothing.
bool ChunkStatistics::rules_out_floats(const FloatRange& wanted) const {
  const double min = float_bound(*stated_.min);
  const double max = float_bound(*stated_.max);
  return min <= max && !std::isnan(wanted.max) && (wanted.max < min || wanted.min > max);
}

// A bound that was cut short is still a bound, though it may not be a value.
bool ChunkStatistics::rules_out_text(const ColumnFilter& filter) const {
  const std::string_view min = *stated_.min;
  const std::string_view max = *stated_.max;
  if (min > max) return false;
  if (const auto* range = std::get_if<TextRange>(&filter)) {
    return max < range->min || (range->limit && min >= *range->limit);
  }
  if (const auto* set = std::get_if<TextSet>(&filter); set != nullptr && !set->negated) {
    const auto next = std::lower_bound(set->values.begin(), set->values.end(), min);
    return next == set->values.end() || *next > max;
  }
  if (const auto* match = std::get_if<TextMatch>(&filter); match != nullptr && !match->negated) {
    const std::string& prefix = match->pattern.prefix;
    return max < prefix || min.substr(0, prefix.size()) > prefix;
  }
  return false;
}

}  // namespace tiercel::parquet
