// From a condition on one column to a ColumnFilter on its values.
#pragma once

#include <optional>

#include "expression/expression.h"
#include "types/column_filter.h"

namespace tiercel {

struct TranslatedFilter {
  ColumnFilter filter;
  bool exact = true;  // Otherwise it passes more rows than the condition does, which must still be tested.
};

// The condition uses one column. If that is integral, `bounds` holds its values. A bitmap lives in `arena`.
std::optional<TranslatedFilter> translate_filter(const Expression& condition, const IntegerRange& bounds, Arena& arena);

// For an equality or an IN list on one column: values of the column's type, among which are all that pass.
std::optional<std::vector<Value>> listed_values(const Expression& condition);

// Narrows `filter` by `other` and returns true, if both are ranges.
bool try_merge_ranges(ColumnFilter& filter, const ColumnFilter& other);

}  // namespace tiercel
