// What is certain about every value of a column or an expression, in one execution on one snapshot. Operators rely
// on it to pick lanes, pack keys and drop overflow checks, so a guess must never be stated here.
#pragma once

#include <memory>

#include "types/vector.h"

namespace tiercel {

struct ValueFacts {
  // Holds every non-NULL value of an integral type. It is never empty, and lies within the type's range.
  IntegerRange range;
  bool nullable = true;
  // For text with few distinct values: a sorted dictionary that has every non-NULL value. Scans emit codes into it,
  // and operators that keep rows keep the codes.
  std::shared_ptr<const Dictionary> dictionary;
  std::size_t max_string_bytes = kMaxStringBytes;

  // What holds for any column of the type.
  static ValueFacts unknown(const Type& type) { return {.range = type.is_integral() ? type.range() : IntegerRange{}}; }
};

// The narrowest fixed form that all of a column's vectors can take.
struct ColumnLayout {
  Lane lane = Lane::kInt8;                 // Of the codes, if there is a dictionary.
  const Dictionary* dictionary = nullptr;  // Owned by the facts.
  bool nullable = true;
};

inline ColumnLayout layout_of(const Type& type, const ValueFacts& facts) {
  if (facts.dictionary) return {facts.dictionary->code_lane(), facts.dictionary.get(), facts.nullable};
  return {type.is_integral() ? lane_for(facts.range) : type.full_lane(), nullptr, facts.nullable};
}

}  // namespace tiercel
