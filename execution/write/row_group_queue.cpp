#include "execution/write/row_group_queue.h"

#include <algorithm>

namespace tiercel {

void RowGroupQueue::begin_morsel(std::size_t sequence) {
  const std::scoped_lock lock(mutex_);
  const auto run = runs_.emplace(sequence, Run{.last_morsel = sequence, .anchored = sequence == 0}).first;
  if (run != runs_.begin()) join_next(std::prev(run));
}

void RowGroupQueue::add(std::size_t sequence, HeldRows rows) {
  const std::scoped_lock lock(mutex_);
  Run& run = run_of(sequence)->second;
  run.row_count += rows.row_count;
  run.size_bytes += rows.row_count * rows.row_bytes;
  run.rows.push_back(std::move(rows));
}

void RowGroupQueue::end_morsel(std::size_t sequence) {
  const std::scoped_lock lock(mutex_);
  const auto run = run_of(sequence);
  run->second.growing = false;
  join_next(run);
}

void RowGroupQueue::close() {
  const std::scoped_lock lock(mutex_);
  for (auto& [first_morsel, run] : runs_) run.complete = true;
}

void RowGroupQueue::join_next(Runs::iterator run) {
  Run& earlier = run->second;
  const auto next = std::next(run);
  if (earlier.growing || next == runs_.end() || next->first != earlier.last_morsel + 1) return;
  Run& later = next->second;
  if (later.anchored) {
    earlier.complete = true;
    return;
  }
  std::ranges::move(later.rows, std::back_inserter(earlier.rows));
  earlier.row_count += later.row_count;
  earlier.size_bytes += later.size_bytes;
  earlier.last_morsel = later.last_morsel;
  earlier.growing = later.growing;
  earlier.complete = later.complete;
  runs_.erase(next);
}

std::vector<HeldRows> RowGroupQueue::cut_group(Run& run) const {
  std::vector<HeldRows> group;
  std::size_t missing = std::min(group_rows_, run.row_count);
  const std::size_t earlier_bytes = run.size_bytes;
  while (missing != 0 && earlier_bytes - run.size_bytes < max_bytes_) {
    HeldRows& front = run.rows.front();
    const std::size_t taken = std::min(missing, front.row_count);
    group.push_back({front.memory, front.columns, front.first_row, taken, front.row_bytes});
    run.row_count -= taken;
    run.size_bytes -= taken * front.row_bytes;
    missing -= taken;
    front.first_row += taken;
    front.row_count -= taken;
    if (front.row_count == 0) run.rows.pop_front();
  }
  return group;
}

std::optional<PendingRowGroup> RowGroupQueue::take() {
  const std::scoped_lock lock(mutex_);
  for (auto& [first_morsel, run] : runs_) {
    const bool is_heavy = run.size_bytes >= max_bytes_;
    run.anchored |= run.complete || is_heavy || run.row_count > max_waiting_rows_;
    if (run.anchored && run.row_count >= (run.complete || is_heavy ? 1 : group_rows_)) {
      return PendingRowGroup{{first_morsel, run.groups_taken++}, cut_group(run)};
    }
  }
  return std::nullopt;
}

PendingRowGroup::Position RowGroupQueue::skip_finished(PendingRowGroup::Position position) {
  const std::scoped_lock lock(mutex_);
  while (true) {
    const auto found = runs_.find(position.first);
    if (found == runs_.end()) return position;
    const Run& run = found->second;
    if (!run.complete || run.row_count != 0 || position.second < run.groups_taken) return position;
    position = {run.last_morsel + 1, 0};
  }
}

}  // namespace tiercel
