// A scan's filters as the comparisons that the C interface offers to a producer. Each is implied by its filter, also
// where the producer compares Arrow's own values, and floats as IEEE 754 does.
#pragma once

#include "formats/arrow/arrow_format.h"
#include "tiercel/tiercel.h"
#include "types/column_filter.h"
#include "types/value.h"

namespace tiercel {

struct ArrowComparison {
  tiercel_comparison comparison;
  std::vector<Value> values;
};

std::vector<ArrowComparison> arrow_comparisons(const ArrowFormat& format, const ColumnFilter& filter);

}  // namespace tiercel
