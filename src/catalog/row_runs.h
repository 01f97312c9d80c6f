// Visits many rows of a table by id, up to kBatchRows at a time and on all threads.
#pragma once

#include "common/scheduler.h"
#include "storage/table.h"

namespace tiercel {

// The run is not empty and ascends. The arena is reset for each run.
using RunVisitor = FunctionRef<void(std::span<const RowId> run, Arena& arena, std::size_t worker)>;

// Without a scheduler, the calling thread does it all as worker 0.
void visit_runs(const RowIdSet& rows, MemoryPool& memory, Scheduler* scheduler, RunVisitor visit);
void visit_runs(std::span<const RowId> rows, MemoryPool& memory, Scheduler* scheduler, RunVisitor visit);
// The rows that the table has, from the id `first` on.
void visit_runs(const Table& table, RowId first, MemoryPool& memory, Scheduler* scheduler, RunVisitor visit);

RowIdSet all_row_ids(const Table& table);

// The ids in ascending order.
std::span<const RowId> list_row_ids(const RowIdSet& rows, Arena& arena);

}  // namespace tiercel
