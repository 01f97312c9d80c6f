// What the bounds of some values say of a filter. NULLs are left to judge_with_nulls().
#pragma once

#include "types/table_source.h"

namespace tiercel {

// Bounds on text are cut to this length. Cutting keeps their order, though it can make them equal.
inline constexpr std::size_t kTextBoundBytes = 256;

// The work spent on a bitmap stays small next to that of filtering `row_count` rows.
ZoneVerdict judge_integers(const ColumnFilter& filter, const IntegerRange& bounds, std::size_t row_count);
ZoneVerdict judge_floats(const ColumnFilter& filter, FloatRange bounds);
ZoneVerdict judge_text(const ColumnFilter& filter, std::string_view min, std::string_view max);

// The verdict on all rows, given that on the ones that are not NULL.
ZoneVerdict judge_with_nulls(const ColumnFilter& filter, ZoneVerdict values, std::size_t null_count,
                             std::size_t row_count);

// The strings that start with `prefix`.
TextRange prefix_range(std::string_view prefix);

// SQL's order of floats, in which NaN is the greatest.
inline bool float_less(double a, double b) { return a < b || (a == a && b != b); }

}  // namespace tiercel
