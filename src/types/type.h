// SQL types, and the lanes that their values travel in.
//
// A value's width is not its type. Booleans, integers, decimals, dates, times and UUIDs are all "integral": signed
// integers in any lane that holds them. An unsigned type is only a range, so UBIGINT's full lane has 128 bits.
// A nested value travels as a string of bytes that sorts as the value does; see packed_item.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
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
  kUHugeInt,     // With its first bit inverted too.
  kTimeTz,
  kEnum,  // The position of its label.
  kFloat,
  kDouble,
  kInterval,
  kVarchar,
  kBlob,
  kJson,  // Text that is known to be JSON.
  kList,
  kArray,   // A list of fixed size.
  kMap,     // A list of structs of a key and a value.
  kStruct,  // A TUPLE is a struct whose fields have no names.
  kUnion,   // A struct of a tag and the members, all NULL but one.
};
inline constexpr std::size_t kTypeIdCount = static_cast<std::size_t>(TypeId::kUnion) + 1;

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

// How deeply lists and structs may lie in one another.
inline constexpr std::size_t kMaxTypeDepth = 100;
inline constexpr std::size_t kMaxArraySize = 100'000;

// How text compares. Without either, by its bytes.
struct Collation {
  bool ignores_case = false;
  bool ignores_accents = false;

  bool operator==(const Collation&) const = default;
};

struct Field;
using Schema = std::vector<Field>;

class Type {
 public:
  constexpr Type() = default;
  // Implicit, so that TypeId::kDate can stand for the type. A bare kDecimal, kEnum or nested id is only a pattern.
  constexpr Type(TypeId id) : id_(id) {}
  static Type decimal(int precision, int scale) {
    Type type(TypeId::kDecimal);
    type.precision_ = static_cast<std::uint8_t>(precision);
    type.scale_ = static_cast<std::uint8_t>(scale);
    return type;
  }
  // These throw past a limit, or if a name or label repeats.
  static Type list(Type element);
  static Type array(Type element, std::size_t size);
  static Type map(Type key, Type value);
  static Type structure(Schema fields);
  static Type tagged_union(Schema members);
  static Type enumeration(std::vector<std::string> labels);
  static Type collated_text(Collation collation);

  TypeId id() const { return id_; }
  int precision() const { return precision_; }
  int scale() const { return scale_; }
  Collation collation() const { return collation_; }

  bool is_integral() const { return id_ <= TypeId::kEnum; }
  bool is_integer() const { return id_ >= TypeId::kTinyInt && id_ <= TypeId::kUBigInt; }
  bool is_floating() const { return id_ == TypeId::kFloat || id_ == TypeId::kDouble; }
  bool is_numeric() const { return is_integer() || is_floating() || id_ == TypeId::kDecimal; }
  bool is_timestamp() const { return id_ >= TypeId::kTimestamp && id_ <= TypeId::kTimestampNs; }
  // It travels in the string lane, as text, blobs and nested values do.
  bool is_string() const { return id_ >= TypeId::kVarchar; }
  bool is_nested() const { return id_ >= TypeId::kList; }
  bool has_elements() const { return id_ >= TypeId::kList && id_ <= TypeId::kMap; }
  bool has_fields() const { return id_ >= TypeId::kStruct; }
  bool is_tuple() const;

  // Of a list, an array or a map.
  const Type& element() const;
  std::size_t array_size() const;
  // Of a struct or a union, whose first is its tag. Other nested types have one, their element; flat types have none.
  const Schema& fields() const;
  // In any case.
  std::optional<std::size_t> find_field(std::string_view name) const;
  // The same kind of nested type, with the same names, over other types.
  Type with_field_types(std::vector<Type> types) const;
  // Of an ENUM.
  const std::vector<std::string>& labels() const;
  std::optional<std::size_t> find_label(std::string_view label) const;
  // Whether this type, or one within it, passes the test.
  bool contains(bool (*test)(const Type&)) const;

  // Every value of an integral type, unscaled for a decimal.
  IntegerRange range() const;
  // The lane that holds every value of the type.
  Lane full_lane() const;
  // The bytes that every value takes inside a nested one, or nothing if that varies.
  std::optional<std::size_t> packed_bytes() const;
  // As SQL writes it: "DECIMAL(15,2)".
  std::string name() const;

  // Collations are not compared.
  bool operator==(const Type& other) const {
    return id_ == other.id_ && precision_ == other.precision_ && scale_ == other.scale_ &&
           (details_ == other.details_ || has_details_of(other));
  }
  // No decimal with a precision equals the bare id.
  bool operator==(TypeId id) const { return id_ == id && precision_ == 0; }

 private:
  struct Details;
  static Type nested(TypeId id, Schema fields, std::size_t array_size = 0);
  bool has_details_of(const Type& other) const;

  TypeId id_ = TypeId::kNull;
  std::uint8_t precision_ = 0;
  std::uint8_t scale_ = 0;
  Collation collation_;
  std::shared_ptr<const Details> details_;  // Of a nested type or an ENUM.
};

struct Field {
  std::string name;
  Type type;
};

}  // namespace tiercel
