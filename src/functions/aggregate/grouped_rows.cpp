#include "functions/aggregate/grouped_rows.h"

#include "functions/aggregate/reduce_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {

GroupedRows GroupedRows::select(const std::uint64_t* mask, std::size_t selected_count, Arena& scratch) const {
  if (is_one_group()) return one_group(selected_count, first_group_);
  const Vector all{.data = groups(scratch), .lane = Lane::kInt32};
  return scattered(selected_count, compress(all, mask, count_, selected_count, scratch).values<RowIndex>(),
                   few_groups_);
}

const RowIndex* GroupedRows::expand_runs(Arena& scratch) const {
  auto* groups = scratch.allocate<RowIndex>(count_);
  auto group = static_cast<RowIndex>(first_group_);
  if (is_one_group() || is_one_each()) {
    fill_sequence(group, is_one_group() ? 0 : 1, count_, groups);
  } else {
    fill_sequence(0, 0, count_, groups);
    for (std::size_t run = 0; run + 1 < run_count_; ++run) groups[run_ends_[run]] = 1;
    for (std::size_t row = 0; row < count_; ++row) groups[row] = group += groups[row];
  }
  return groups_ = groups;
}

}  // namespace tiercel
