// A set of row ids, as a bitmap for each stretch of ids that has any.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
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
  // All the ids in [first, end).
  void insert_range(RowId first, RowId end);

  bool empty() const { return size_ == 0; }
  std::uint64_t size() const { return size_; }
  bool contains(RowId row) const;
  bool intersects(const RowIdSet& other) const;
  void unite(const RowIdSet& other);

  // The least id that is not below this one.
  std::optional<RowId> first_from(RowId row) const;
  // Of the ids in [first, end): how many they are, they in ascending order, and they as a set.
  std::size_t count_within(RowId first, RowId end) const;
  void list_within(RowId first, RowId end, RowId* rows) const;
  RowIdSet within(RowId first, RowId end) const;

  // Calls `visit` with all the ids in ascending order, up to `run_length` at a time.
  void for_each_run(std::size_t run_length, FunctionRef<void(std::span<const RowId>)> visit) const;

 private:
  static constexpr RowId kStretchRows = 2048;
  using Stretch = std::array<std::uint64_t, kStretchRows / 64>;

  // Calls visit(id of bit 0, bits) for each word that has ids in [first, end), with only those, until it returns false.
  template <typename Visit>
  void for_each_word(RowId first, RowId end, const Visit& visit) const;
  class WordInserter;

  std::map<RowId, Stretch> stretches_;  // By row id / kStretchRows.
  std::uint64_t size_ = 0;
};

}  // namespace tiercel
