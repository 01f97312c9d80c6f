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
  explicit Grouping(const GroupingPlan& plan)
      : plan_(plan), budget_("a grouping", plan.context(), SpilledGroups::supports(plan)) {}

  // Workers may call this at once. The result lasts as long as the grouping.
  LocalGrouping& add_worker();
  // At least `count` workers, of which the first are those from add_worker(). None of them may be in use.
  std::deque<LocalGrouping>& reuse_workers(std::size_t count);

  // Called once, after the last row. The source yields batches as group_sources.h says, and needs the grouping.
  std::unique_ptr<Source> finish();

  // If it has overflowed, the text that the source yields lasts only until its next batch, whatever the vectors say.
  OperatorBudget& budget() { return budget_; }
  const OperatorBudget& budget() const { return budget_; }
  // For workers, once it has overflowed.
  SpilledGroups& spilled();

 private:
  std::unique_ptr<Source> finish_spilled();

  const GroupingPlan& plan_;
  OperatorBudget budget_;
  std::optional<SpilledGroups> spilled_;  // Made under mutex_.
  std::mutex mutex_;
  std::deque<LocalGrouping> workers_;  // Guarded by mutex_ while workers are being added.
};

}  // namespace tiercel
