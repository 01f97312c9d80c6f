#include "execution/aggregate/grouping.h"

#include "execution/aggregate/group_sources.h"

namespace tiercel {

LocalGrouping& Grouping::add_worker() {
  const std::scoped_lock lock(mutex_);
  return workers_.emplace_back(plan_, *this);
}

std::deque<LocalGrouping>& Grouping::reuse_workers(std::size_t count) {
  while (workers_.size() < count) workers_.emplace_back(plan_, *this);
  return workers_;
}

SpilledGroups& Grouping::spilled() {
  const std::scoped_lock lock(mutex_);
  return spilled_ ? *spilled_ : spilled_.emplace(plan_, budget_);
}

std::unique_ptr<Source> Grouping::finish_spilled() {
  std::vector<SpilledGroups::Writer*> writers(workers_.size());
  plan_.context().scheduler.parallel_for(workers_.size(),
                                         [&](std::size_t i, std::size_t) { writers[i] = &workers_[i].spill(); });
  for (SpilledGroups::Writer* writer : writers) spilled_->adopt(*writer);
  workers_.clear();
  budget_.keep_only(0);
  return spilled_->merge();
}

std::unique_ptr<Source> Grouping::finish() {
  constexpr std::size_t kMinParallelGroups = 8192;
  if (budget_.has_overflowed()) return finish_spilled();
  // Without keys there is one group, even if no worker saw a row.
  if (plan_.codec().key_count() == 0) reuse_workers(1).front().become_direct();
  std::vector<LocalGrouping*> others;
  std::vector<const DirectTable*> tables;
  std::size_t unflushed_groups = 0;
  for (LocalGrouping& worker : workers_) {
    if (worker.direct_table() != nullptr) {
      tables.push_back(worker.direct_table());
    } else if (worker.unflushed_groups() != 0 || !worker.blocks().empty()) {
      others.push_back(&worker);
      unflushed_groups += worker.unflushed_groups();
    }
  }

  Scheduler& scheduler = plan_.context().scheduler;
  if (!tables.empty()) {
    scheduler.parallel_for(others.size(), [&](std::size_t task, std::size_t) { others[task]->become_direct(); });
    for (const LocalGrouping* worker : others) tables.push_back(worker->direct_table());
    return merge_direct_tables(plan_, std::move(tables));
  }

  const auto flush = [&](std::size_t task, std::size_t /*worker*/) { others[task]->flush(others.size() == 1); };
  if (unflushed_groups >= kMinParallelGroups) {
    scheduler.parallel_for(others.size(), flush);
  } else {
    for (std::size_t task = 0; task < others.size(); ++task) flush(task, 0);
  }
  std::vector<GroupBlock*> blocks;
  for (LocalGrouping* worker : others) {
    for (GroupBlock& block : worker->blocks()) blocks.push_back(&block);
  }
  return merge_blocks(plan_, std::move(blocks));
}

}  // namespace tiercel
