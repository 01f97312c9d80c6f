// What rows are sorted by.
#pragma once

#include "types/order_key.h"

namespace tiercel {

// One key of an ORDER BY, by the position of its column.
struct SortColumn {
  std::size_t position = 0;
  bool descending = false;
  bool nulls_first = false;
};

}  // namespace tiercel
