// One integer key of all the matchable build rows, with what a pass over it found.
#pragma once

#include "execution/query_context.h"

namespace tiercel {

struct KeyColumn {
  Vector values;  // Flat.
  std::size_t row_count = 0;
  IntegerRange range;  // Empty if every row is NULL.
  // Known only of lanes of up to 64 bits without NULLs.
  bool ascending = false;
  bool strictly_ascending = false;
};

KeyColumn survey_keys(Vector values, std::size_t row_count, const QueryContext& context);

// Calls visit(const T* values) for a flat integer vector whose lane has up to 64 bits.
template <typename Visit>
void dispatch_words(const Vector& words, const Visit& visit) {
  dispatch_integer_lane(words.lane, [&]<typename T>(T) {
    if constexpr (sizeof(T) <= sizeof(std::int64_t)) {
      visit(words.values<T>());
    } else {
      TIERCEL_CHECK(words.lane != Lane::kInt128);
    }
  });
}

}  // namespace tiercel
