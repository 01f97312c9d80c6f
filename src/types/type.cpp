#include "types/type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>

#include "types/core/calendar.h"
#include "types/nested_text.h"

namespace tiercel {
namespace {

template <typename T>
constexpr IntegerRange kRangeOf = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};

constexpr auto kLargestDecimals = [] {
  std::array<Int128, kMaxDecimalPrecision + 1> largest{};
  for (int precision = 0; precision <= kMaxDecimalPrecision; ++precision) {
    largest[precision] = core::power_of_ten(precision) - 1;
  }
  return largest;
}();

// In the order of TypeId.
constexpr std::string_view kTypeNames[] = {"NULL",
                                           "BOOLEAN",
                                           "TINYINT",
                                           "SMALLINT",
                                           "INTEGER",
                                           "BIGINT",
                                           "HUGEINT",
                                           "UTINYINT",
                                           "USMALLINT",
                                           "UINTEGER",
                                           "UBIGINT",
                                           "DECIMAL",
                                           "DATE",
                                           "TIMESTAMP",
                                           "TIMESTAMP WITH TIME ZONE",
                                           "TIMESTAMP_S",
                                           "TIMESTAMP_MS",
                                           "TIMESTAMP_NS",
                                           "TIME",
                                           "UUID",
                                           "UHUGEINT",
                                           "TIME WITH TIME ZONE",
                                           "ENUM",
                                           "FLOAT",
                                           "DOUBLE",
                                           "INTERVAL",
                                           "VARCHAR",
                                           "BLOB",
                                           "JSON",
                                           "LIST",
                                           "ARRAY",
                                           "MAP",
                                           "STRUCT",
                                           "UNION"};
static_assert(std::size(kTypeNames) == kTypeIdCount);

}  // namespace

Lane lane_for(const IntegerRange& range) {
  if (kRangeOf<std::int8_t>.contains(range)) return Lane::kInt8;
  if (kRangeOf<std::int16_t>.contains(range)) return Lane::kInt16;
  if (kRangeOf<std::int32_t>.contains(range)) return Lane::kInt32;
  return kRangeOf<std::int64_t>.contains(range) ? Lane::kInt64 : Lane::kInt128;
}

IntegerRange lane_range(Lane lane) {
  switch (lane) {
    case Lane::kInt8:
      return kRangeOf<std::int8_t>;
    case Lane::kInt16:
      return kRangeOf<std::int16_t>;
    case Lane::kInt32:
      return kRangeOf<std::int32_t>;
    case Lane::kInt64:
      return kRangeOf<std::int64_t>;
    default:
      return {};
  }
}

IntegerRange Type::range() const {
  switch (id_) {
    case TypeId::kNull:
      return {0, 0};
    case TypeId::kBoolean:
      return {0, 1};
    case TypeId::kTinyInt:
      return kRangeOf<std::int8_t>;
    case TypeId::kSmallInt:
      return kRangeOf<std::int16_t>;
    case TypeId::kInteger:
      return kRangeOf<std::int32_t>;
    case TypeId::kBigInt:
      return kRangeOf<std::int64_t>;
    case TypeId::kUTinyInt:
      return kRangeOf<std::uint8_t>;
    case TypeId::kUSmallInt:
      return kRangeOf<std::uint16_t>;
    case TypeId::kUInteger:
      return kRangeOf<std::uint32_t>;
    case TypeId::kUBigInt:
      return kRangeOf<std::uint64_t>;
    case TypeId::kDecimal:
      return {-kLargestDecimals[precision_], kLargestDecimals[precision_]};
    case TypeId::kDate:
      return {-core::kInfiniteDate, core::kInfiniteDate};
    case TypeId::kTime:
      return {0, core::kMicrosPerDay};
    case TypeId::kTimeTz:
      return kRangeOf<std::int64_t>;
    case TypeId::kEnum:
      return {0, static_cast<Int128>(std::max<std::size_t>(labels().size(), 1) - 1)};
    default:
      return is_timestamp() ? IntegerRange{-core::kInfiniteTimestamp, core::kInfiniteTimestamp} : IntegerRange{};
  }
}

Lane Type::full_lane() const {
  switch (id_) {
    case TypeId::kFloat:
      return Lane::kFloat32;
    case TypeId::kDouble:
      return Lane::kFloat64;
    case TypeId::kInterval:
      return Lane::kInterval;
    default:
      return is_string() ? Lane::kString : lane_for(range());
  }
}

std::string Type::name() const {
  if (id_ == TypeId::kDecimal) return fmt::format("DECIMAL({},{})", precision(), scale());
  if (details_) return composite_type_name(*this);
  return std::string(kTypeNames[static_cast<std::size_t>(id_)]);
}

}  // namespace tiercel
