#include "formats/parquet/value_summary.h"

#include <algorithm>

#include "formats/parquet/plain_encoder.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

constexpr std::size_t kMaxBoundBytes = 64;

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

std::string_view cut_short(std::string_view bytes, bool is_text) {
  std::size_t size = std::min(bytes.size(), kMaxBoundBytes);
  while (is_text && size < bytes.size() && size != 0 && continues_character(bytes[size])) --size;
  return bytes.substr(0, size);
}

// A short string that is above all that start with the prefix, and is UTF-8 if that is.
std::optional<std::string> raised(std::string_view prefix, bool is_text) {
  for (std::size_t size = prefix.size(); size != 0; --size) {
    const auto last = static_cast<std::uint8_t>(prefix[size - 1]);
    const bool ends_character = size == prefix.size() || !continues_character(prefix[size]);
    if (is_text ? ends_character && last != 0x7f && last != 0xbf : last != 0xff) {
      return std::string(prefix.substr(0, size - 1)) + static_cast<char>(last + 1);
    }
  }
  return std::nullopt;
}

WrittenBounds string_bounds(std::string_view min, std::string_view max, bool is_text) {
  const std::string_view lower = cut_short(min, is_text);
  const auto upper = max.size() > kMaxBoundBytes ? raised(cut_short(max, is_text), is_text) : std::nullopt;
  return {std::string(lower), upper ? *upper : std::string(max), lower.size() == min.size(), !upper};
}

WrittenBounds number_bounds(const ColumnType& column, const Value& min, const Value& max, Arena& arena) {
  const auto plain = [&](const Value& value) {
    PieceBytes bytes(arena.pool());
    append_plain(column, constant_vector(value, arena), 1, bytes, arena);
    return std::string(bytes.view());
  };
  return {plain(min), plain(max)};
}

}  // namespace

void ValueSummary::add_values(Vector values, std::size_t count) {
  if (count == 0) return;
  if (is_integer_lane(values.lane)) integers_ = integers_.unite(measure_range(values, count));
  if (values.lane == Lane::kFloat32) add_floats(values.values<float>(), count);
  if (values.lane == Lane::kFloat64) add_floats(values.values<double>(), count);
  if (values.lane == Lane::kString) add_strings(values.values<StringRef>(), count);
}

template <typename Float>
void ValueSummary::add_floats(const Float* values, std::size_t count) {
  FloatRange range = floats_;
  std::uint64_t nan_count = 0;
  for (const double value : std::span(values, count)) {
    range = {value < range.min ? value : range.min, value > range.max ? value : range.max};
    nan_count += value != value ? 1 : 0;
  }
  floats_ = range;
  nan_count_ += nan_count;
}

void ValueSummary::add_strings(const StringRef* values, std::size_t count) {
  auto [least, greatest] = strings_.value_or(std::pair(values[0], values[0]));
  for (const StringRef& value : std::span(values, count)) {
    if (value < least) least = value;
    if (greatest < value) greatest = value;
  }
  strings_ = {least, greatest};
}

void ValueSummary::add(const ValueSummary& other) {
  null_count_ += other.null_count_;
  nan_count_ += other.nan_count_;
  integers_ = integers_.unite(other.integers_);
  floats_ = {std::min(floats_.min, other.floats_.min), std::max(floats_.max, other.floats_.max)};
  if (other.strings_) add_strings(std::array{other.strings_->first, other.strings_->second}.data(), 2);
}

WrittenStatistics ValueSummary::finish(const ColumnType& column, Arena& arena) const {
  WrittenStatistics statistics{.null_count = null_count_};
  const Type& type = column.type;
  if (type.is_floating()) statistics.nan_count = nan_count_;
  if (strings_) {
    statistics.bounds = string_bounds(strings_->first.view(), strings_->second.view(), type != TypeId::kBlob);
  } else if (!integers_.empty()) {
    statistics.bounds =
        number_bounds(column, Value::integral(type, integers_.min), Value::integral(type, integers_.max), arena);
  } else if (floats_.min <= floats_.max) {
    // The zeros compare equal, so either may be among the values.
    statistics.bounds = number_bounds(column, Value::floating(type, floats_.min == 0 ? -0.0 : floats_.min),
                                      Value::floating(type, floats_.max == 0 ? 0.0 : floats_.max), arena);
  }
  return statistics;
}

}  // namespace tiercel::parquet
