// What a finished build side tells the scans about one of its keys.
#pragma once

#include <optional>
#include <unordered_map>

#include "plan/plan.h"
#include "types/column_filter.h"

namespace tiercel {

struct JoinFilter {
  bool no_keys = false;  // The build side is empty, so no row can match.
  // An IntegerRange, a KeyBitmap or a KeyBloom, always of values and never of dictionary codes. Its words belong to
  // the join, which outlives the scans. Nothing, if no filter was worth building.
  std::optional<ColumnFilter> keys;
  std::size_t key_count = 0;  // At least the number of distinct keys.
  // The keys themselves, in no order and with repeats. They too belong to the join.
  Vector values;
  std::size_t row_count = 0;
};

// Written and read between pipelines, so it needs no lock. A filter that is not here is not applied.
using JoinFilters = std::unordered_map<JoinFilterId, JoinFilter>;

}  // namespace tiercel
