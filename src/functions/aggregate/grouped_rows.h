// The group of each row of a batch. Rows are either scattered over the groups, or in runs that go to consecutive
// groups. groups() serves for both, so only a loop that gains from the shape needs to look at it.
#pragma once

#include "types/vector.h"

namespace tiercel {

class GroupedRows {
 public:
  // With no more groups than this, it is worth knowing which of them a batch has.
  static constexpr std::size_t kFewGroups = 32;

  // `few_groups` is 0, or has bit g set for every group g that occurs.
  static GroupedRows scattered(std::size_t count, const RowIndex* groups, std::uint32_t few_groups = 0) {
    GroupedRows rows(count);
    rows.groups_ = groups;
    rows.few_groups_ = few_groups;
    return rows;
  }
  // Run r is not empty, ends before row run_ends[r], and belongs to group first_group + r.
  static GroupedRows runs(std::size_t count, std::size_t first_group, const RowIndex* run_ends, std::size_t run_count) {
    GroupedRows rows(count);
    rows.first_group_ = first_group;
    rows.run_ends_ = run_ends;
    rows.run_count_ = run_count;
    return rows;
  }
  static GroupedRows one_group(std::size_t count, std::size_t group) { return runs(count, group, nullptr, 1); }
  static GroupedRows one_each(std::size_t count, std::size_t first_group) {
    return runs(count, first_group, nullptr, count);
  }

  // From 1 to kBatchRows.
  std::size_t count() const { return count_; }
  const RowIndex* groups(Arena& scratch) const { return groups_ != nullptr ? groups_ : expand_runs(scratch); }
  std::uint32_t few_groups() const { return few_groups_; }

  bool in_runs() const { return run_count_ != 0; }
  bool is_one_group() const { return run_count_ == 1; }
  bool is_one_each() const { return run_count_ == count_; }
  std::size_t first_group() const { return first_group_; }
  std::size_t run_count() const { return run_count_; }
  // Not for one group, nor for one each.
  const RowIndex* run_ends() const { return run_ends_; }

  // The rows of a mask, of which `selected_count` are set.
  GroupedRows select(const std::uint64_t* mask, std::size_t selected_count, Arena& scratch) const;

 private:
  explicit GroupedRows(std::size_t count) : count_(count) {}
  const RowIndex* expand_runs(Arena& scratch) const;

  std::size_t count_;
  mutable const RowIndex* groups_ = nullptr;
  std::uint32_t few_groups_ = 0;
  std::size_t first_group_ = 0;
  const RowIndex* run_ends_ = nullptr;
  std::size_t run_count_ = 0;
};

}  // namespace tiercel
