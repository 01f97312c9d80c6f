// Some values in order, such as those of an IN list or of a join's build side, to hold against the bounds of zones.
#pragma once

#include <span>
#include <vector>

#include "types/zone_bounds.h"

namespace tiercel {

class KeyList {
 public:
  // The keys are flat, and none is NULL or an interval. Their text outlives the list.
  KeyList(const Vector& keys, std::size_t count);
  explicit KeyList(std::span<const Value* const> keys);
  // It keeps only the least and the greatest, and so stands for all that lies between those.
  static KeyList span_of(const Vector& keys, std::size_t count);

  // Whether a key may lie within the bounds.
  bool meets(const ZoneBounds& zone) const;

 private:
  KeyList() = default;
  void add(const Vector& keys, std::size_t count);
  template <typename Visit>
  void for_each_array(Visit visit);

  // One of these has the keys.
  std::vector<Int128> integers_;
  std::vector<double> floats_;
  std::vector<std::string_view> texts_;
  bool is_span_ = false;
};

}  // namespace tiercel
