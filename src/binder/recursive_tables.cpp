// Binds WITH RECURSIVE. The last operand of the table's UNION is the step. Those before it are the first round, which
// alone decides the names and types of the columns.
#include "binder/common_tables.h"
#include "binder/plan_builders.h"
#include "binder/query.h"

namespace tiercel::binding {
namespace {

ColumnList add_columns(const WorkingRows& working, ColumnTable& columns) {
  ColumnList added;
  for (std::size_t i = 0; i < working.names.size(); ++i)
    added.push_back(columns.add(working.names[i], working.types[i]));
  return added;
}

Relation bind_first_round(const CommonTableBinding& binding, const syntax::SetOperation& operation) {
  const CommonTableScope with(binding.table->query->with, binding.environment);
  const std::size_t count = operation.operands.size() - 1;
  Relation relation = count == 1 ? bind_query(*operation.operands.front(), with.environment())
                                 : bind_set_operands(operation, count, with.environment());
  name_columns_as(*binding.table, relation);
  return relation;
}

Relation bind_step(CommonTableBinding& self, const syntax::Query& step) {
  Environment environment = self.environment;
  environment.common_tables = &self;
  const CommonTableScope with(self.table->query->with, environment);
  return bind_query(step, with.environment());
}

// A step that does not read the table runs once.
Relation unite_once(Relation first, Relation step, bool all, const Environment& environment) {
  std::vector<Relation> operands;
  operands.push_back(std::move(first));
  operands.push_back(std::move(step));
  Relation result = make_union_all(std::move(operands), environment.columns());
  if (!all) remove_duplicates(result, result.columns.size(), environment);
  return result;
}

void check_form(const syntax::Query& query, const syntax::SetOperation& operation) {
  if (query.has_modifiers()) {
    throw Error(ErrorCode::kInvalidQuery, "ORDER BY, LIMIT or OFFSET in a recursive query is not allowed")
        .at(query.span);
  }
  if (operation.by_name) {
    throw Error(ErrorCode::kUnsupported, "UNION BY NAME in a recursive query is not supported").at(query.span);
  }
}

}  // namespace

std::optional<Relation> bind_recursive_table(const CommonTableBinding& binding) {
  const syntax::CommonTable& table = *binding.table;
  const auto* operation = std::get_if<syntax::SetOperation>(&table.query->body);
  if (!table.is_recursive || !operation || operation->kind != syntax::SetOperation::Kind::kUnion) return std::nullopt;
  check_form(*table.query, *operation);
  ColumnTable& columns = binding.environment.columns();
  Relation first = bind_first_round(binding, *operation);

  CommonTableBinding self{&table, binding.environment};
  self.working = WorkingRows{binding.environment.statement->recursion_count++, first.names};
  WorkingRows& working = *self.working;
  for (const ColumnId column : first.columns) working.types.push_back(columns[column].type);
  Relation step = bind_step(self, *operation->operands.back());
  if (step.columns.size() != first.columns.size()) {
    throw Error(
        ErrorCode::kInvalidQuery,
        "the queries of a recursive table must have the same number of columns: this has {} and the first has {}",
        step.columns.size(), first.columns.size())
        .at(operation->operands.back()->span);
  }
  cast_columns(step, working.types, columns);
  if (working.use_count == 0) return unite_once(std::move(first), std::move(step), operation->all, binding.environment);

  Relation result{.columns = add_columns(working, columns), .names = working.names};
  Recursion recursion{.id = working.recursion_id,
                      .name = table.name.text,
                      .rounds = {result.columns, {first.columns, step.columns}},
                      .distinct = !operation->all};
  result.plan = make_plan(std::move(recursion), std::move(first.plan), std::move(step.plan));
  return result;
}

Relation scan_working_rows(CommonTableBinding& binding) {
  WorkingRows& working = *binding.working;
  ++working.use_count;
  const ColumnList columns = add_columns(working, binding.environment.columns());
  return {make_plan(WorkingScan{working.recursion_id, binding.table->name.text, columns}), columns, working.names};
}

}  // namespace tiercel::binding
