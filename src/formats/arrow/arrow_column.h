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

// Rows [first, first + count) of a checked array, of which there is at least one.
Vector read_arrow_array(const ArrowFormat& format, const ArrowArray& array, std::size_t first, std::size_t count,
                        Arena& arena);
// Null if none of those rows is NULL.
const std::uint64_t* read_arrow_validity(const ArrowArray& array, std::size_t first, std::size_t count, Arena& arena);

}  // namespace tiercel
