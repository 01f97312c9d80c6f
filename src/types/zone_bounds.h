// Working with ZoneBounds of any type. `lane` is any that the values can have; it tells which bounds are in use.
#pragma once

#include "types/table_source.h"
#include "types/value.h"

namespace tiercel {

enum class ZoneEnd : std::uint8_t { kLeast, kGreatest };

// Text is a view of the value's.
ZoneBounds bounds_of(const Value& value);

// SQL's order of two ends of bounded zones: negative, zero or positive. An upper bound on text that may have been cut
// comes after all that starts with it.
int compare_ends(Lane lane, const ZoneBounds& a, ZoneEnd a_end, const ZoneBounds& b, ZoneEnd b_end);

// All its values compare equal.
inline bool has_one_value(Lane lane, const ZoneBounds& zone) {
  return zone.is_bounded && compare_ends(lane, zone, ZoneEnd::kLeast, zone, ZoneEnd::kGreatest) == 0;
}

// Makes `zone` hold the values of `other` too. It is then neither tight nor in any order.
void widen(Lane lane, ZoneBounds& zone, const ZoneBounds& other);

}  // namespace tiercel
