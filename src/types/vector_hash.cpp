#include "types/vector_hash.h"

#include <algorithm>

namespace tiercel {

void keep_valid_rows(const Vector& column, std::size_t row_count, std::uint64_t* mask) {
  if (!column.is_constant()) {
    intersect_mask(mask, column.validity, row_count);
  } else if (!column.is_valid(0)) {
    std::fill_n(mask, mask_words(row_count), 0);
  }
}

}  // namespace tiercel
