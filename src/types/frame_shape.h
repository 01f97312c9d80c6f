// The keywords of a window's frame, which the syntax tree and the plan share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tiercel {

enum class FrameUnit : std::uint8_t { kRows, kRange, kGroups };
// In the order of the rows that they stand for.
enum class FrameBound : std::uint8_t { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };
enum class FrameExclusion : std::uint8_t { kNoOthers, kCurrentRow, kGroup, kTies };

constexpr bool has_offset(FrameBound bound) {
  return bound == FrameBound::kPreceding || bound == FrameBound::kFollowing;
}

// The default is that of a window that names no frame.
struct FrameShape {
  FrameUnit unit = FrameUnit::kRange;
  FrameBound start = FrameBound::kUnboundedPreceding;
  FrameBound end = FrameBound::kCurrentRow;
  FrameExclusion exclusion = FrameExclusion::kNoOthers;

  static constexpr FrameShape whole_partition() {
    return {FrameUnit::kRows, FrameBound::kUnboundedPreceding, FrameBound::kUnboundedFollowing};
  }
  bool operator==(const FrameShape&) const = default;
};

// "ROWS", "RANGE" or "GROUPS".
std::string_view to_sql(FrameUnit unit);
// Empty for the default. An offset is empty where its bound has none.
std::string to_sql(const FrameShape& shape, std::string_view start_offset, std::string_view end_offset);

}  // namespace tiercel
