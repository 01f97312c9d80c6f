// Conditions on one column, as plain data, so that a source can test them on its zone maps and stored bytes.
// NULL passes none of them but IsNull.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "types/key_filter.h"
#include "types/text_pattern.h"
#include "types/vector.h"

namespace tiercel {

struct IsNull {
  bool negated = false;
};

// For FLOAT and DOUBLE, in SQL's order: NaN is above infinity. Both ends are included, and either may be NaN.
struct FloatRange {
  double min;
  double max;
};

// min <= text < limit, in byte order.
struct TextRange {
  std::string min;
  std::optional<std::string> limit;
};

struct TextSet {
  std::vector<std::string> values;  // Strictly ascending.
  bool negated = false;
};

struct TextMatch {
  TextPattern pattern;
  bool negated = false;
};

// On a column whose facts have a dictionary, IntegerRange and KeyBitmap test the codes of that dictionary.
using ColumnFilter = std::variant<IsNull, IntegerRange, KeyBitmap, KeyBloom, FloatRange, TextRange, TextSet, TextMatch>;

// Clears the bits of `mask` whose rows fail the filter.
void apply_filter(const ColumnFilter& filter, Vector vector, std::size_t row_count, std::uint64_t* mask, Arena& arena);

}  // namespace tiercel
