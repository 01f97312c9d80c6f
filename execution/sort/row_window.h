#pragma once

#include <cstdint>

namespace tiercel {

// Rows [first, end) of an ordered input, as OFFSET and LIMIT select them.
struct RowWindow {
  static constexpr std::uint64_t kNoEnd = ~std::uint64_t{0};

  std::uint64_t first = 0;
  std::uint64_t end = kNoEnd;

  static RowWindow of(std::uint64_t offset, std::uint64_t count) {
    return {offset, count > kNoEnd - offset ? kNoEnd : offset + count};
  }
  bool empty() const { return first >= end; }
};

}  // namespace tiercel
