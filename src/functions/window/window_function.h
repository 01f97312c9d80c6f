// The functions that exist only with OVER. An entry says what a function takes; execution/window computes it.
#pragma once

#include "functions/registry.h"

namespace tiercel {

// Those that number or rank rows come first.
enum class WindowKind : std::uint8_t {
  kRowNumber,
  kRank,
  kDenseRank,
  kPercentRank,
  kCumeDist,
  kNtile,
  kLag,
  kLead,
  kFirstValue,
  kLastValue,
  kNthValue,
  kFill,
};

enum class WindowParameter : std::uint8_t {
  kValue,    // Of any type, which is then that of the result.
  kCount,    // A BIGINT.
  kDefault,  // Cast to the type of the value.
};

struct WindowFunction {
  FunctionInfo info;
  WindowKind kind;
  std::vector<WindowParameter> parameters;
  std::size_t optional_count = 0;  // Of the last parameters.
  Type result;                     // Unless it takes a value.

  bool is_ranking() const { return kind <= WindowKind::kNtile; }
  bool picks_from_frame() const { return kind >= WindowKind::kFirstValue && kind <= WindowKind::kNthValue; }
};

std::span<const WindowFunction> window_functions();
// By name or alias, in lower case. Null if there is none.
const WindowFunction* find_window_function(std::string_view name);

}  // namespace tiercel
