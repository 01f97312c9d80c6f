#include "binder/table_rules.h"

#include "binder/expression_binder.h"
#include "binder/sort_rules.h"

namespace tiercel {
namespace binding {
namespace {

ExprPtr bind_stored_sql(const std::string& sql, const Scope& scope, const Located& table, StatementState& statement) {
  statement.owner_of_stored_sql = &table;
  ExprPtr bound;
  try {
    bound = ExpressionBinder({&statement}, scope, {"a table's definition"}).bind(*syntax::parse_expression_text(sql));
  } catch (const Error& error) {
    // Its position is in text that the user did not send.
    throw Error(error.code(), "in the definition of table \"{}\": {}", table.entry->name, error.message());
  }
  statement.owner_of_stored_sql = nullptr;
  return bound;
}

}  // namespace

Scope scope_of(const CatalogEntry& table, ColumnTable& columns) {
  ColumnList ids;
  std::vector<std::string> names;
  for (const ColumnDefinition& column : table.table.columns) {
    ids.push_back(columns.add(column.name, column.type));
    names.push_back(column.name);
  }
  return {table.name, ids, std::move(names)};
}

ExprPtr bind_default(const Located& table, std::size_t column, StatementState& statement) {
  const ColumnDefinition& definition = table.entry->table.columns[column];
  if (!definition.default_sql) return make_constant(Value::null(definition.type));
  return make_cast(bind_stored_sql(*definition.default_sql, {}, table, statement), definition.type);
}

}  // namespace binding

RowRules bind_row_rules(const Located& table, const BindContext& context) {
  RowRules rules{table.entry};
  const std::vector<CheckDefinition>& checks = table.entry->table.checks;
  if (checks.empty() && !table.entry->table.is_sorted()) return rules;
  binding::StatementState statement(context, 0);
  const binding::Scope scope = binding::scope_of(*table.entry, statement.columns);
  for (const CheckDefinition& check : checks) {
    const ExprPtr holds = make_cast(binding::bind_stored_sql(check.sql, scope, table, statement), TypeId::kBoolean);
    rules.violations.push_back(make_not(holds));
  }
  for (const auto& [sql, descending, nulls_first] : table.entry->table.order.keys) {
    rules.order.push_back(
        {binding::bind_sort_values(*syntax::parse_expression_text(sql), scope, statement), descending, nulls_first});
  }
  rules.columns = std::move(statement.columns);
  return rules;
}

}  // namespace tiercel
