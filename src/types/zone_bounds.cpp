#include "types/zone_bounds.h"

#include <algorithm>

#include "types/zone_map.h"

namespace tiercel {
namespace {

using enum ZoneEnd;

struct TextEnd {
  std::string_view text;
  bool is_open;  // It stands for a string beyond all that start with it.

  TextEnd(const ZoneBounds& zone, ZoneEnd end)
      : text(end == kLeast ? zone.min_text : zone.max_text),
        is_open(end == kGreatest && text.size() >= kTextBoundBytes) {}
};

int compare_text(const TextEnd& a, const TextEnd& b) {
  const std::size_t shared = std::min(a.text.size(), b.text.size());
  if (const int order = a.text.substr(0, shared).compare(b.text.substr(0, shared)); order != 0) return order;
  if (a.text.size() == b.text.size()) return int{a.is_open} - int{b.is_open};
  if (a.text.size() < b.text.size()) return a.is_open ? 1 : -1;
  return b.is_open ? -1 : 1;
}

template <typename Range>
auto end_of(const Range& range, ZoneEnd end) {
  return end == kLeast ? range.min : range.max;
}

}  // namespace

ZoneBounds bounds_of(const Value& value) {
  if (value.is_null()) return {.may_have_value = false};
  const Type& type = value.type();
  ZoneBounds zone = {.may_have_null = false, .is_bounded = type != TypeId::kInterval};
  if (type.is_integral()) zone.integers = {value.as_integral(), value.as_integral()};
  if (type.is_floating()) zone.floats = {value.as_floating(), value.as_floating()};
  zone.min_text = zone.max_text = value.as_string();
  return zone;
}

int compare_ends(Lane lane, const ZoneBounds& a, ZoneEnd a_end, const ZoneBounds& b, ZoneEnd b_end) {
  if (is_integer_lane(lane)) {
    const Int128 left = end_of(a.integers, a_end);
    const Int128 right = end_of(b.integers, b_end);
    return int{left > right} - int{left < right};
  }
  if (lane == Lane::kString) return compare_text({a, a_end}, {b, b_end});
  const double left = end_of(a.floats, a_end);
  const double right = end_of(b.floats, b_end);
  return int{float_less(right, left)} - int{float_less(left, right)};
}

void widen(Lane lane, ZoneBounds& zone, const ZoneBounds& other) {
  const bool may_have_null = zone.may_have_null || other.may_have_null;
  if (!zone.may_have_value) {
    zone = other;
  } else if (other.may_have_value) {
    zone.is_bounded = zone.is_bounded && other.is_bounded;
    if (zone.is_bounded && compare_ends(lane, other, kLeast, zone, kLeast) < 0) {
      zone.integers.min = other.integers.min;
      zone.floats.min = other.floats.min;
      zone.min_text = other.min_text;
    }
    if (zone.is_bounded && compare_ends(lane, other, kGreatest, zone, kGreatest) > 0) {
      zone.integers.max = other.integers.max;
      zone.floats.max = other.floats.max;
      zone.max_text = other.max_text;
    }
  }
  zone.may_have_null = may_have_null;
  zone.is_tight = zone.ascends = zone.descends = zone.never_repeats = false;
  zone.null_count.reset();
}

}  // namespace tiercel
