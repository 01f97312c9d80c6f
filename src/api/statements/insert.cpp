#include "api/statements/statement_run.h"
#include "execution/write/table_writer.h"

namespace tiercel {

std::uint64_t insert_rows(const Located& target, QueryPlan rows, const StatementRun& statement) {
  const CatalogEntry& entry = *target.entry;
  std::vector<bool> not_null;
  for (const ColumnDefinition& column : entry.table.columns) not_null.push_back(column.not_null);
  Execution execution(statement.scope, std::move(rows));
  const std::unique_ptr<TableWriter> writer = make_table_writer(
      entry.name, entry.table.schema(), std::move(not_null), target.transaction->store()->context(), execution.context());
  execution.executor().run(*writer);
  execution.context().check_interrupt();
  target.transaction->append(entry.id, writer->take_row_groups());
  return writer->row_count();
}

Result run(BoundInsert& insert, const StatementRun& statement) {
  return statement.count(insert_rows(insert.target, std::move(insert.rows), statement));
}

}  // namespace tiercel
