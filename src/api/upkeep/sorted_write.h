// Writes stored rows again, in the order of their table if it has one. Ordinary queries feed a TableWriter.
#pragma once

#include "api/execution.h"
#include "execution/write/table_writer.h"
#include "plan/sorted_plan.h"

namespace tiercel {

// How a statement's new rows get into their table's order. Its own query can sort them only if all that it yields is
// appended, and no sample is needed. Other rows are staged: stored as they come, and then given to a SortedWrite.
Arrival choose_arrival(const QueryPlan& query, bool only_appends, const RowRules& rules, const StorageContext& storage,
                       const StatementScope& scope);

// In memory.
std::uint64_t size_bytes_of(std::span<const RowGroupPtr> row_groups);

// Some rows of a table, as one of their own that has no index and is in no catalog.
TablePtr table_of(const TableDefinition& definition, std::vector<RowGroupPtr> row_groups,
                  const StorageContext& storage);

class SortedWrite {
 public:
  // It does all the work. The rows have passed the table's CHECKs already, and are not checked again.
  SortedWrite(const Table& rows, RowRules rules, FewRows few_rows, const StorageContext& storage,
              const std::shared_ptr<const StatementScope>& scope);

  TableWriter& writer() { return *writer_; }

 private:
  RowRules rules_;
  std::deque<HilbertCurve> curves_;
  Execution execution_;  // Of all rows at once. The writer uses its context even if they are sorted by ranges.
  std::unique_ptr<TableWriter> writer_;
};

}  // namespace tiercel
