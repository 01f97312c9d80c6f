// Fields as typed values. These parsers are stricter than casts: they take only text that the type keeps without loss,
// so 2.25 is no BIGINT, and 007 and a 20-digit id are no numbers at all. Sniffing and scanning use the same ones.
#pragma once

#include <cstdint>
#include <string_view>

#include "types/type.h"

namespace tiercel::csv {

// Spaces around the value are allowed.
bool parse_boolean_field(std::string_view text, std::int8_t& result);
bool parse_bigint_field(std::string_view text, std::int64_t& result);
bool parse_double_field(std::string_view text, double& result);
bool parse_date_field(std::string_view text, std::int32_t& days);
bool parse_timestamp_field(std::string_view text, std::int64_t& micros);

std::string_view trim_spaces(std::string_view text);

// Whether a field is more likely data than a name: it has a type, or is digits and their punctuation.
bool looks_like_value(std::string_view text);

// The types that hold every value seen so far.
class TypeEvidence {
 public:
  void add(std::string_view text);

  bool has_values() const { return has_values_; }
  // True once no further value can change the type.
  bool is_text() const { return candidates_ == 0; }
  // The most specific of them, and VARCHAR if there has been no value.
  TypeId type() const;

 private:
  bool has_values_ = false;
  unsigned candidates_ = ~0U;
};

}  // namespace tiercel::csv
