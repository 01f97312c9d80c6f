#include "formats/parquet/stated_bounds.h"

#include <limits>

#include "formats/parquet/value_conversion.h"
#include "types/zone_map.h"

namespace tiercel::parquet {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::optional<std::uint64_t> count_up_to(std::optional<std::int64_t> stated, std::uint64_t limit) {
  if (!stated || *stated < 0 || static_cast<std::uint64_t>(*stated) > limit) return std::nullopt;
  return static_cast<std::uint64_t>(*stated);
}

bool read_bounds(const ColumnType& column, std::string_view min, std::string_view max, ZoneBounds& zone) {
  if (column.type.is_string()) {
    // A bound that was cut short is still a bound, though it may not be a value.
    zone.min_text = min;
    zone.max_text = max;
    return min <= max;
  }
  if (column.type.is_floating()) {
    // Old writers let NaN in, and their bounds then mean nothing.
    zone.floats = {float_from_bound(column, min).value_or(kNan), float_from_bound(column, max).value_or(kNan)};
    return zone.floats.min <= zone.floats.max;
  }
  const auto least = column.type.is_integral() ? integer_from_bound(column, min) : std::nullopt;
  const auto greatest = least ? integer_from_bound(column, max) : std::nullopt;
  if (!greatest || *least > *greatest || !column.type.range().contains({*least, *greatest})) return false;
  zone.integers = {*least, *greatest};
  return true;
}

}  // namespace

StatedBounds::StatedBounds(const ColumnType& column, const Statistics& stated, std::uint64_t row_count)
    : type_(column.type),
      row_count_(row_count),
      distinct_count_(count_up_to(stated.distinct_count, row_count)),
      may_have_nan_(stated.nan_count != 0) {
  if (!column.optional) {
    null_count_ = 0;
  } else if (column.trusts_null_count) {
    null_count_ = count_up_to(stated.null_count, row_count);
    // Polars has multiplied the count by the number of pages, and rows that have bounds are not all NULL.
    if (null_count_ == row_count && stated.min) null_count_.reset();
  }
  zone_.may_have_null = null_count_ != 0U;
  zone_.may_have_value = null_count_ != row_count;
  const bool trusted = stated.signed_order ? column.trusts_signed_bounds : column.trusts_bounds;
  zone_.is_bounded = trusted && stated.min && stated.max && read_bounds(column, *stated.min, *stated.max, zone_);
}

ZoneBounds StatedBounds::zone() const {
  ZoneBounds zone = zone_;
  if (may_have_nan_) zone.floats.max = kNan;
  return zone;
}

ZoneVerdict StatedBounds::judge(const ColumnFilter& filter) const {
  const ZoneVerdict values = judge_values(filter);
  if (null_count_) return judge_with_nulls(filter, values, *null_count_, row_count_);
  return values == ZoneVerdict::kNoRow ? values : ZoneVerdict::kSomeRows;
}

ZoneVerdict StatedBounds::judge_values(const ColumnFilter& filter) const {
  if (!zone_.is_bounded) return ZoneVerdict::kSomeRows;
  if (type_.is_string()) return judge_text(filter, zone_.min_text, zone_.max_text);
  if (type_.is_integral()) return judge_integers(filter, zone_.integers, row_count_);
  const ZoneVerdict numbers = judge_floats(filter, zone_.floats);
  return !may_have_nan_ || judge_floats(filter, {kNan, kNan}) == numbers ? numbers : ZoneVerdict::kSomeRows;
}

}  // namespace tiercel::parquet
