// States for every key of a small domain, indexed by the packed key itself.
#pragma once

#include "execution/aggregate/group_states.h"
#include "functions/aggregate/group_array.h"

namespace tiercel {

class DirectTable {
 public:
  DirectTable(const GroupingPlan& plan, Arena& strings);

  void update(std::size_t pass, const Batch& batch, Arena& scratch);
  // Takes partial states whose word is in any lane.
  void merge(const Batch& groups, Arena& scratch);

  const GroupStates& states() const { return states_; }
  // For each key, 1 if it has occurred. Null if the plan has a row_count_state(), which tells the same.
  const std::int8_t* occurred() const { return occurred_.data(); }

 private:
  GroupedRows place(const RowIndex* keys, std::size_t count);
  void mark_occurred(const RowIndex* keys, std::size_t count, std::uint32_t few_groups);

  const GroupingPlan& plan_;
  std::size_t domain_;
  GroupStates states_;
  GroupArray<std::int8_t> occurred_;
  std::size_t first_unseen_ = 0;  // All keys before it have occurred.
};

}  // namespace tiercel
