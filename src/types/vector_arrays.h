// The loops beneath vector_ops.h, over bare arrays, for callers that have their own place for the result.
// `width` is the size of a value in bytes: 1, 2, 4, 8 or 16. Sources have SIMD padding and do not overlap destinations.
#pragma once

#include <type_traits>

#include "types/mask.h"
#include "types/type.h"

namespace tiercel {

// These write `count` values and not a byte more.
void fill_array(const void* value, std::size_t width, std::size_t count, void* destination);
void gather_array(const void* source, std::size_t width, const RowIndex* rows, std::size_t count, void* destination);
// The same with a dictionary vector's codes as the rows.
void decode_array(const void* entries, std::size_t width, const void* codes, Lane code_lane, std::size_t count,
                  void* destination);
// Between two integer lanes, or from any lane to itself. A value that does not fit is cut.
void convert_array(const void* source, Lane source_lane, std::size_t count, Lane lane, void* destination);

// The values that `mask` selects, packed. `destination` needs SIMD padding.
void compress_array(const void* source, std::size_t width, const std::uint64_t* mask, std::size_t row_count,
                    void* destination);

// The least and greatest valid value in an integer lane. `validity` may be null.
IntegerRange measure_array(const void* values, Lane lane, const std::uint64_t* validity, std::size_t count);

// Calls visit(std::integral_constant<std::size_t, width>{}).
template <typename Visit>
void dispatch_width(std::size_t width, Visit&& visit) {
  switch (width) {
    case 1:
      return visit(std::integral_constant<std::size_t, 1>{});
    case 2:
      return visit(std::integral_constant<std::size_t, 2>{});
    case 4:
      return visit(std::integral_constant<std::size_t, 4>{});
    case 8:
      return visit(std::integral_constant<std::size_t, 8>{});
    default:
      return visit(std::integral_constant<std::size_t, 16>{});
  }
}

}  // namespace tiercel
