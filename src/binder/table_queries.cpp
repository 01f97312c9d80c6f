#include "binder/table_queries.h"

#include "binder/expression_binder.h"
#include "binder/from_clause.h"

namespace tiercel {

QueryPlan plan_row_that_breaks(const Located& table, std::string_view condition, const BindContext& context) {
  binding::StatementState statement(context, condition.size());
  binding::FromClause rows = binding::bind_target_table(table, {}, {&statement});
  const ExprPtr holds =
      binding::ExpressionBinder({&statement}, rows.scope, {"CHECK"}).bind(*syntax::parse_expression_text(condition));
  PlanPtr broken = make_plan(Filter{{make_not(make_cast(holds, TypeId::kBoolean))}}, std::move(rows.plan));
  PlanPtr first = make_plan(Limit{.count = 1}, std::move(broken));
  return finish_plan({std::move(first), {rows.scope.columns().back().qualified}, {"rowid"}}, statement);
}

QueryPlan plan_all_rows(const Located& table, const Schema& schema, const BindContext& context) {
  if (schema.size() != table.entry->table.columns.size()) {
    throw Error(ErrorCode::kInvalidQuery, "table \"{}\" has {} columns, but {} are expected", table.entry->name,
                table.entry->table.columns.size(), schema.size());
  }
  binding::StatementState statement(context, 0);
  binding::FromClause rows = binding::bind_target_table(table, {}, {&statement});
  binding::Relation relation{std::move(rows.plan)};
  std::vector<Type> types;
  for (const Field& field : schema) {
    relation.columns.push_back(rows.scope.columns()[types.size()].qualified);
    relation.names.push_back(field.name);
    types.push_back(field.type);
  }
  binding::cast_columns(relation, types, statement.columns);
  return finish_plan(std::move(relation), statement);
}

QueryPlan plan_lines(std::string_view name, std::span<const std::string> lines, const BindContext& context) {
  binding::StatementState statement(context, 0);
  const ColumnList columns = {statement.columns.add(std::string(name), TypeId::kVarchar)};
  Values values{columns};
  for (const std::string& line : lines) values.rows.push_back({make_constant(Value::varchar(line))});
  return finish_plan({make_plan(std::move(values)), columns, {std::string(name)}}, statement);
}

}  // namespace tiercel
