#include "api/statements/validation.h"

#include <algorithm>

#include "binder/table_queries.h"
#include "catalog/key_checks.h"
#include "execution/batch_collection.h"
#include "parser/sql_text.h"

namespace tiercel {
namespace {

bool any_row_breaks(const Located& table, std::string_view condition, const StatementRun& statement) {
  Execution execution(statement.scope, plan_row_that_breaks(table, condition, statement.bind_context()));
  BatchCollection rows(1, execution.context());
  execution.executor().run(rows);
  return rows.row_count() != 0;
}

bool has_id(const auto& definitions, std::uint32_t id) {
  return std::ranges::any_of(definitions, [&](const auto& definition) { return definition.id == id; });
}

}  // namespace

void validate_rows(const Located& table, const TableDefinition& earlier, const StatementRun& statement,
                   FunctionRef<void(const Error&)> report) {
  const CatalogEntry& entry = *table.entry;
  for (const KeyDefinition& key : entry.table.keys) {
    if (key.kind == KeyKind::kIndex || has_id(earlier.keys, key.id)) continue;
    try {
      check_whole_key(table.transaction->view(), entry.id, key.id, statement.scope->memory(),
                      &statement.write.scheduler);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kConstraint) throw;
      report(error);
    }
  }
  for (const ColumnDefinition& column : entry.table.columns) {
    if (!column.not_null) continue;
    if (has_id(earlier.columns, column.id) && earlier.columns[earlier.position_of(column.id)].not_null) continue;
    if (!any_row_breaks(table, syntax::in_quotes(column.name, '"') + " IS NOT NULL", statement)) continue;
    report(Error(ErrorCode::kConstraint, "NOT NULL constraint failed: {}.{}", entry.name, column.name));
  }
  for (const CheckDefinition& check : entry.table.checks) {
    if (std::ranges::find(earlier.checks, check.name, &CheckDefinition::name) != earlier.checks.end()) continue;
    if (!any_row_breaks(table, check.sql, statement)) continue;
    report(Error(ErrorCode::kConstraint, R"(a row violates CHECK constraint "{}" of table "{}": {})", check.name,
                 entry.name, check.sql));
  }
}

}  // namespace tiercel
