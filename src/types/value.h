// One SQL value that owns its bytes: for constants, parameters and tests, never for a loop over rows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "types/type.h"

namespace tiercel {

class Value {
 public:
  Value() = default;  // A NULL of type NULL.
  static Value null(Type type);
  static Value boolean(bool value);
  static Value bigint(std::int64_t value);
  static Value integral(Type type, Int128 value);  // Unscaled for a decimal.
  static Value floating(Type type, double value);
  static Value interval(Interval value);
  static Value varchar(std::string value);
  static Value blob(std::string value);
  // Of any type in the string lane; a nested value's bytes are packed.
  static Value bytes(Type type, std::string value);
  // From the items of a list or the fields of a struct, each of which is NULL or has the type that its place asks for.
  static Value nested(Type type, const std::vector<Value>& elements);

  const Type& type() const { return type_; }
  bool is_null() const { return is_null_; }
  Int128 as_integral() const { return integral_; }
  bool as_boolean() const { return integral_ != 0; }
  double as_floating() const { return floating_; }
  Interval as_interval() const { return interval_; }
  const std::string& as_string() const { return string_; }
  // The items of a list, an array or a map, or the fields of a struct or a union.
  std::vector<Value> elements() const;

  // As a cast to VARCHAR gives it, and "NULL" for NULL.
  std::string to_string() const;
  // As a SQL literal: 'it''s', DATE '2024-01-01'.
  std::string to_sql() const;

  // The same type and the same bits; two NULLs of one type are equal.
  bool operator==(const Value& other) const;
  std::uint64_t hash() const;
  // SQL's order of two non-NULL values of one type: negative, zero or positive.
  friend int compare(const Value& a, const Value& b);

 private:
  Type type_;
  bool is_null_ = true;
  union {
    Int128 integral_ = 0;
    double floating_;
    Interval interval_;
  };
  std::string string_;
};

}  // namespace tiercel
