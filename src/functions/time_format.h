// A format of strftime() and strptime(), cut into its fields. docs/sql.md lists the specifiers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/type.h"

namespace tiercel {

struct TimeField {
  char specifier = 0;  // The letter after %, or 0 for a byte that stands for itself.
  char literal = 0;
  bool padded = true;
};

// A moment in UTC.
struct NanoMoment {
  std::int64_t days = 0;
  std::int64_t nanos = 0;  // From midnight.
};

class TimeFormat {
 public:
  // Throws kInvalidArgument for an unknown specifier.
  explicit TimeFormat(std::string_view format);

  std::size_t max_bytes() const;
  // Moments of one day whose nanoseconds agree when divided by this have the same text.
  std::int64_t resolution_nanos() const;
  // Writes at most max_bytes(), and returns the end.
  char* write(NanoMoment moment, bool has_zone, char* out) const;

  // TIMESTAMPTZ if the format has a zone, TIMESTAMP_NS if it has nanoseconds, and otherwise TIMESTAMP.
  Type parsed_type() const { return parsed_type_; }
  // A value of parsed_type(), or nothing if the text does not have the format or names no moment.
  std::optional<std::int64_t> parse(std::string_view text) const;

 private:
  void append(std::string_view format);

  std::vector<TimeField> fields_;
  TypeId parsed_type_ = TypeId::kTimestamp;
};

}  // namespace tiercel
