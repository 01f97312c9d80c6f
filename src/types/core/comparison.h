// SQL's order of values. NaN equals itself and is above infinity, and -0.0 equals 0.0.
#pragma once

#include "types/core/portable.h"

namespace tiercel::core {

template <typename T>
constexpr bool is_equal(const T& a, const T& b) {
  return a == b;
}

template <typename T>
constexpr bool is_less(const T& a, const T& b) {
  return a < b;
}

constexpr bool is_equal(double a, double b) { return a == b || (a != a && b != b); }
constexpr bool is_less(double a, double b) { return a == a && !(a >= b); }
constexpr bool is_equal(float a, float b) { return is_equal(double{a}, double{b}); }
constexpr bool is_less(float a, float b) { return is_less(double{a}, double{b}); }
constexpr bool is_equal(Interval a, Interval b) { return interval_length(a) == interval_length(b); }
constexpr bool is_less(Interval a, Interval b) { return interval_length(a) < interval_length(b); }

}  // namespace tiercel::core
