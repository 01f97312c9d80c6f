// Keeps sorted tables clustered. A merge deletes some row groups and appends their rows in order, in a transaction of
// its own, so it is as atomic and durable as any other, and readers keep their snapshots.
//
// It runs on the thread of the statement that made it due, once that has committed. catalog/merge_gate.h says how it
// gives way to other transactions, and merge_policy.h what it merges.
#pragma once

#include "api/statements/statement_run.h"

namespace tiercel {

// For the tables that the session's last commit has grown, a bounded amount. Whatever goes wrong leaves the merges due.
void merge_after_commit(const std::shared_ptr<Database>& database, Session& session,
                        const InterruptFlag& interrupted) noexcept;

// CHECKPOINT: it finishes the merges that are due, unless they must give way.
void checkpoint_with_merges(const std::shared_ptr<Store>& store, const StatementRun& statement);

// OPTIMIZE, in the table's transaction, which is writing.
void optimize_table(const Located& table, const StatementRun& statement);

}  // namespace tiercel
