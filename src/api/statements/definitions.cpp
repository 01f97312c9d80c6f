// Runs CREATE, ALTER and DROP.
#include "api/statements/validation.h"
#include "execution/write/change_sinks.h"

namespace tiercel {
namespace {

void fill_column(const Located& table, std::size_t column, QueryPlan rows, const StatementRun& statement) {
  Execution execution(statement.scope, std::move(rows));
  UpdateCollector collector(execution.plan().result, execution.context());
  execution.executor().run(collector);
  table.transaction->update(table.entry->id, collector.rows(), {&column, 1}, collector.values(),
                            &statement.write.scheduler);
}

void alter_entries(BoundDefinition& change, const StatementRun& statement) {
  for (CatalogEntry& entry : change.altered) {
    const EntryPtr earlier = change.transaction->view().find(entry.id);
    const Located altered{change.transaction, change.transaction->alter(std::move(entry), &statement.write.scheduler)};
    if (const std::optional<std::size_t> column = std::exchange(change.filled_column, std::nullopt)) {
      fill_column(altered, *column, std::move(*change.rows), statement);
    }
    validate_rows(altered, earlier->table, statement, [](const Error& error) { throw error; });
  }
}

}  // namespace

Result run(BoundDefinition& change, const StatementRun& statement) {
  for (const EntryId id : change.dropped) change.transaction->drop(id);
  alter_entries(change, statement);
  if (change.created) {
    const Located created{change.transaction, change.transaction->create(std::move(*change.created))};
    if (change.rows) return statement.count(insert_rows(created, std::move(*change.rows), statement));
  }
  return change.reports_count ? statement.count(std::nullopt) : statement.success();
}

}  // namespace tiercel
