// One grouping, from its workers' rows to a source of its groups.
#pragma once

#include <deque>
#include <mutex>

#include "execution/aggregate/local_grouping.h"
#include "execution/operator.h"

namespace tiercel {

class Grouping {
 public:
  // The plan outlives the grouping.
  explicit Grouping(const GroupingPlan& plan) : plan_(plan) {}

  // Workers may call this at once. The result lasts as long as the grouping.
  LocalGrouping& add_worker();
  // At least `count` workers, of which the first are those from add_worker(). None of them may be in use.
  std::deque<LocalGrouping>& reuse_workers(std::size_t count);

  // Called once, after the last row. The source yields batches as group_sources.h says, and needs the grouping.
  std::unique_ptr<Source> finish();

 private:
  const GroupingPlan& plan_;
  std::mutex mutex_;
  std::deque<LocalGrouping> workers_;  // Guarded by mutex_ while workers are being added.
};

}  // namespace tiercel
