// SQL types, and the lanes that their values travel in.
//
// A value's width is not its type. Booleans, integers, decimals, dates, times and UUIDs are all "integral": signed
// integers in any lane that holds them. An unsigned type is only a range, so UBIGINT's full lane has 128 bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "types/core/portable.h"

namespace tiercel {

enum class TypeId : std::uint8_t {
  kNull,  // The type of a bare NULL. It is integral, and casts to any other.
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInteger,
  kBigInt,
  kHugeInt,
  kUTinyInt,
  kUSmallInt,
  kUInteger,
  kUBigInt,
  kDecimal,
  kDate,
  kTimestamp,
  kTimestampTz,  // In UTC.
  kTimestampS,   // These two count microseconds too, but only whole seconds or milliseconds.
  kTimestampMs,
  kTimestampNs,  // Counts nanoseconds.
  kTime,         // Microseconds from midnight, up to and including 24:00:00.
  kUuid,         // Its 128 bits with the first inverted, so that UUIDs sort as their text does.
  kFloat,
  kDouble,
  kInterval,
  kVarchar,
  kBlob,
};

// The integer lanes come first, in order of width.
enum class Lane : std::uint8_t { kInt8, kInt16, kInt32, kInt64, kInt128, kFloat32, kFloat64, kInterval, kString };

constexpr bool is_integer_lane(Lane lane) { return lane <= Lane::kInt128; }

constexpr std::size_t lane_bytes(Lane lane) {
  constexpr std::uint8_t kBytes[] = {1, 2, 4, 8, 16, 4, 8, 16, 16};
  return kBytes[static_cast<std::size_t>(lane)];
}

// Both ends are included. It is empty when min > max.
struct IntegerRange {
  Int128 min = kInt128Min;
  Int128 max = kInt128Max;

  bool empty() const { return min > max; }
  bool contains(Int128 value) const { return min <= value && value <= max; }
  bool contains(const IntegerRange& other) const { return min <= other.min && other.max <= max; }
  // max - min, which cannot overflow.
  UInt128 span() const { return static_cast<UInt128>(max) - static_cast<UInt128>(min); }
  IntegerRange intersect(const IntegerRange& other) const {
    return {min > other.min ? min : other.min, max < other.max ? max : other.max};
  }
  IntegerRange unite(const IntegerRange& other) const {
    return {min < other.min ? min : other.min, max > other.max ? max : other.max};
  }
  bool operator==(const IntegerRange&) const = default;
};

// The narrowest integer lane that holds the range, and the values that an integer lane holds.
Lane lane_for(const IntegerRange& range);
IntegerRange lane_range(Lane lane);

inline constexpr int kMaxDecimalPrecision = 38;

class Type {
 public:
  constexpr Type() = default;
  constexpr Type(TypeId id) : id_(id) {}  // Implicit, so that TypeId::kDate can stand for the type.
  static constexpr Type decimal(int precision, int scale) {
    Type type(TypeId::kDecimal);
    type.precision_ = static_cast<std::uint8_t>(precision);
    type.scale_ = static_cast<std::uint8_t>(scale);
    return type;
  }

  constexpr TypeId id() const { return id_; }
  constexpr int precision() const { return precision_; }
  constexpr int scale() const { return scale_; }

  constexpr bool is_integral() const { return id_ <= TypeId::kUuid; }
  constexpr bool is_integer() const { return id_ >= TypeId::kTinyInt && id_ <= TypeId::kUBigInt; }
  constexpr bool is_floating() const { return id_ == TypeId::kFloat || id_ == TypeId::kDouble; }
  constexpr bool is_numeric() const { return is_integer() || is_floating() || id_ == TypeId::kDecimal; }
  constexpr bool is_timestamp() const { return id_ >= TypeId::kTimestamp && id_ <= TypeId::kTimestampNs; }
  constexpr bool is_string() const { return id_ == TypeId::kVarchar || id_ == TypeId::kBlob; }

  // Every value of an integral type, unscaled for a decimal.
  IntegerRange range() const;
  // The lane that holds every value of the type.
  Lane full_lane() const;
  // As SQL writes it: "DECIMAL(15,2)".
  std::string name() const;

  constexpr bool operator==(const Type&) const = default;

 private:
  TypeId id_ = TypeId::kNull;
  std::uint8_t precision_ = 0;
  std::uint8_t scale_ = 0;
};

struct Field {
  std::string name;
  Type type;
};
using Schema = std::vector<Field>;

}  // namespace tiercel
