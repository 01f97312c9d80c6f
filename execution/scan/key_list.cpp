#include "execution/scan/key_list.h"

#include <algorithm>

#include "types/zone_map.h"

namespace tiercel {
namespace {

struct SqlLess {
  bool operator()(double a, double b) const { return float_less(a, b); }
  bool operator()(Int128 a, Int128 b) const { return a < b; }
  bool operator()(std::string_view a, std::string_view b) const { return a < b; }
};

// The least value not below `min` that the keys allow.
template <typename T>
std::optional<T> first_from(const std::vector<T>& keys, const T& min, bool is_span) {
  const auto next = std::lower_bound(keys.begin(), keys.end(), min, SqlLess());
  if (next == keys.end()) return std::nullopt;
  return is_span && next != keys.begin() ? min : *next;
}

}  // namespace

template <typename Visit>
void KeyList::for_each_array(Visit visit) {
  visit(integers_);
  visit(floats_);
  visit(texts_);
}

KeyList::KeyList(const Vector& keys, std::size_t count) {
  add(keys, count);
  for_each_array([](auto& array) { std::sort(array.begin(), array.end(), SqlLess()); });
}

KeyList::KeyList(std::span<const Value* const> keys) {
  for (const Value* key : keys) {
    if (key->type().is_integral()) integers_.push_back(key->as_integral());
    if (key->type().is_floating()) floats_.push_back(key->as_floating());
    if (key->type().is_string()) texts_.push_back(key->as_string());
  }
  for_each_array([](auto& array) { std::sort(array.begin(), array.end(), SqlLess()); });
}

KeyList KeyList::span_of(const Vector& keys, std::size_t count) {
  KeyList list;
  list.is_span_ = true;
  for (std::size_t first = 0; first < count; first += kBatchRows) {
    const Vector rest = {.data = keys.values<std::byte>() + first * lane_bytes(keys.lane), .lane = keys.lane};
    list.add(rest, std::min(kBatchRows, count - first));
    list.for_each_array([](auto& array) {
      if (array.empty()) return;
      const auto [least, greatest] = std::minmax_element(array.begin(), array.end(), SqlLess());
      array = {*least, *greatest};
    });
  }
  return list;
}

void KeyList::add(const Vector& keys, std::size_t count) {
  const auto append = [&]<typename T>(auto& array, T) {
    array.insert(array.end(), keys.values<T>(), keys.values<T>() + count);
  };
  if (keys.lane == Lane::kString) {
    for (const StringRef& key : std::span(keys.values<StringRef>(), count)) texts_.push_back(key.view());
  } else if (is_integer_lane(keys.lane)) {
    dispatch_integer_lane(keys.lane, [&](auto kind) { append(integers_, kind); });
  } else {
    keys.lane == Lane::kFloat32 ? append(floats_, float{}) : append(floats_, double{});
  }
}

bool KeyList::meets(const ZoneBounds& zone) const {
  if (!integers_.empty()) {
    const std::optional<Int128> key = first_from(integers_, zone.integers.min, is_span_);
    return key && *key <= zone.integers.max;
  }
  if (!floats_.empty()) {
    const std::optional<double> key = first_from(floats_, zone.floats.min, is_span_);
    return key && !float_less(zone.floats.max, *key);
  }
  const std::optional<std::string_view> key = first_from(texts_, zone.min_text, is_span_);
  return key && compare_ends(Lane::kString, {.min_text = *key}, ZoneEnd::kLeast, zone, ZoneEnd::kGreatest) <= 0;
}

}  // namespace tiercel
