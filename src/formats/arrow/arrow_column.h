// Reads one Arrow array as vectors. Values are checked as they are read, and what is malformed throws.
//
// Arrow promises no padding, so values and long strings are used in place only where enough of the array follows them.
// The C data interface gives no buffer's size: each is trusted to be as large as the lengths and offsets imply.
#pragma once

#include "formats/arrow/arrow_format.h"
#include "types/vector.h"

namespace tiercel {

// So that no position in bytes overflows.
inline constexpr std::int64_t kMaxArrowRows = std::int64_t{1} << 40;

// Throws unless the array has the shape that the format calls for, with at least `row_count` rows.
void check_arrow_array(const ArrowFormat& format, const ArrowArray* array, std::size_t row_count);

// A signed number of 1 to 8 bytes, from a buffer that need not be aligned.
inline std::int64_t load_arrow_integer(const void* buffer, std::size_t width, std::size_t index) {
  return dispatch_integer_lane(static_cast<Lane>(std::countr_zero(width)), [&]<typename T>(T value) {
    std::memcpy(&value, static_cast<const char*>(buffer) + index * sizeof(T), sizeof(T));
    return static_cast<std::int64_t>(value);
  });
}

// Rows [first, first + count) of a checked array that is not nested, of which there is at least one.
Vector read_arrow_array(const ArrowFormat& format, const ArrowArray& array, std::size_t first, std::size_t count,
                        Arena& arena);
// Null if none of those rows is NULL.
const std::uint64_t* read_arrow_validity(const ArrowArray& array, std::size_t first, std::size_t count, Arena& arena);

}  // namespace tiercel
