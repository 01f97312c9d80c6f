// All the accumulators of a grouping, over one numbering of its groups.
#pragma once

#include "execution/aggregate/grouping_plan.h"

namespace tiercel {

class GroupStates {
 public:
  // `strings` and `expected_rows` are as in AccumulatorContext.
  GroupStates(const GroupingPlan& plan, Arena& strings, double expected_rows = 0);

  void resize(std::size_t group_count);
  // Rows in any order over `group_count` groups. If those are few, it notes which of them occur.
  GroupedRows scatter(const RowIndex* groups, std::size_t count, std::size_t group_count) const;
  // Each accumulator of the pass gets the rows that pass its filter and have no NULL argument.
  void update(std::size_t pass, const GroupedRows& rows, const Batch& batch, Arena& scratch);
  // `states` has the plan's state_count() columns.
  void merge(const GroupedRows& rows, const Vector* states, Arena& scratch);
  void read(std::size_t first_group, std::size_t group_count, Vector* states, Arena& scratch) const;

 private:
  const GroupingPlan& plan_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
};

}  // namespace tiercel
