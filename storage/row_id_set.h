// A set of row ids, as a bitmap for each stretch of ids that has any.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "common/function_ref.h"

namespace tiercel {

// Names a row for as long as it exists, through updates, checkpoints and reopening. Ids ascend in row order from 0, and
// a committed one is never used again.
using RowId = std::int64_t;

class RowIdSet {
 public:
  // Quickest when they ascend.
  void insert(std::span<const RowId> rows);

  bool empty() const { return size_ == 0; }
  std::uint64_t size() const { return size_; }
  bool contains(RowId row) const;
  bool intersects(const RowIdSet& other) const;
  void unite(const RowIdSet& other);

  // Calls `visit` with all the ids in ascending order, up to `run_length` at a time.
  void for_each_run(std::size_t run_length, FunctionRef<void(std::span<const RowId>)> visit) const;

 private:
  static constexpr RowId kStretchRows = 2048;
  using Stretch = std::array<std::uint64_t, kStretchRows / 64>;

  std::map<RowId, Stretch> stretches_;  // By row id / kStretchRows.
  std::uint64_t size_ = 0;
};

}  // namespace tiercel
