#include "types/frame_shape.h"

#include <fmt/core.h>

namespace tiercel {

std::string_view to_sql(FrameUnit unit) {
  constexpr std::string_view kUnits[] = {"ROWS", "RANGE", "GROUPS"};
  return kUnits[static_cast<int>(unit)];
}

std::string to_sql(const FrameShape& shape, std::string_view start_offset, std::string_view end_offset) {
  constexpr std::string_view kBounds[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                          "UNBOUNDED FOLLOWING"};
  constexpr std::string_view kExclusions[] = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};
  if (shape == FrameShape{}) return "";
  return fmt::format("{} BETWEEN {}{} AND {}{}{}", to_sql(shape.unit), start_offset,
                     kBounds[static_cast<int>(shape.start)], end_offset, kBounds[static_cast<int>(shape.end)],
                     kExclusions[static_cast<int>(shape.exclusion)]);
}

}  // namespace tiercel
