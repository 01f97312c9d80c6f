// Operators compare nested values by their bytes. Where equal values can differ in those, as [0.0] and [-0.0] do, they
// are given a key in their place.
#pragma once

#include "expression/expression.h"

namespace tiercel {

inline bool needs_comparison_key(const Type& type) {
  return type.is_nested() &&
         type.contains([](const Type& part) { return part.is_floating() || part == TypeId::kInterval; });
}

// The expression itself, if it needs none.
inline ExprPtr comparison_key(ExprPtr value) {
  if (!needs_comparison_key(value->type)) return value;
  return make_call(builtin_functions(), "comparison_key", {std::move(value)});
}

}  // namespace tiercel
