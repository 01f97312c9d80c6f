#include "catalog/row_runs.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace tiercel {
namespace {

constexpr std::size_t kTaskRows = 8 * kBatchRows;

// Cuts [0, count) into ranges of up to kBatchRows.
void visit_ranges(std::size_t count, MemoryPool& memory, Scheduler* scheduler,
                  FunctionRef<void(std::size_t first, std::size_t size, Arena& arena, std::size_t worker)> visit) {
  const auto run_task = [&](std::size_t task, std::size_t worker) {
    Arena arena(memory);
    const std::size_t end = std::min(count, (task + 1) * kTaskRows);
    for (std::size_t first = task * kTaskRows; first < end; first += kBatchRows) {
      arena.reset();
      visit(first, std::min(kBatchRows, end - first), arena, worker);
    }
  };
  const std::size_t task_count = (count + kTaskRows - 1) / kTaskRows;
  if (scheduler && task_count > 1) {
    scheduler->parallel_for(task_count, run_task);
    return;
  }
  for (std::size_t task = 0; task < task_count; ++task) run_task(task, 0);
}

}  // namespace

RowIdSet all_row_ids(const Table& table) {
  RowIdSet rows;
  if (std::cmp_equal(table.row_count(), table.next_row_id())) {
    rows.insert_range(0, table.next_row_id());
    return rows;
  }
  std::vector<RowId> run(kBatchRows);
  for (RowId first = 0; first < table.next_row_id(); first += kBatchRows) {
    const RowId end = std::min<RowId>(first + kBatchRows, table.next_row_id());
    const std::size_t count = table.list_rows(first, end, run.data());
    std::cmp_equal(count, end - first) ? rows.insert_range(first, end) : rows.insert(std::span(run).first(count));
  }
  return rows;
}

std::span<const RowId> list_row_ids(const RowIdSet& rows, Arena& arena) {
  auto* ids = arena.allocate<RowId>(rows.size());
  rows.list_within(0, std::numeric_limits<RowId>::max(), ids);
  return {ids, rows.size()};
}

void visit_runs(const RowIdSet& rows, MemoryPool& memory, Scheduler* scheduler, RunVisitor visit) {
  if (rows.empty()) return;
  Arena list_arena(memory);
  visit_runs(list_row_ids(rows, list_arena), memory, scheduler, visit);
}

void visit_runs(std::span<const RowId> rows, MemoryPool& memory, Scheduler* scheduler, RunVisitor visit) {
  visit_ranges(rows.size(), memory, scheduler,
               [&](std::size_t first, std::size_t size, Arena& arena, std::size_t worker) {
                 visit(rows.subspan(first, size), arena, worker);
               });
}

void visit_runs(const Table& table, RowId first, MemoryPool& memory, Scheduler* scheduler, RunVisitor visit) {
  const auto id_count = static_cast<std::size_t>(std::max<RowId>(table.next_row_id() - first, 0));
  visit_ranges(id_count, memory, scheduler,
               [&](std::size_t offset, std::size_t size, Arena& arena, std::size_t worker) {
                 auto* ids = arena.allocate<RowId>(size);
                 const RowId begin = first + static_cast<RowId>(offset);
                 const std::size_t count = table.list_rows(begin, begin + static_cast<RowId>(size), ids);
                 if (count > 0) visit({ids, count}, arena, worker);
               });
}

}  // namespace tiercel
