#include "binder/changes.h"

#include <numeric>
#include <unordered_map>

#include "binder/common_tables.h"
#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/table_rules.h"
#include "common/ascii.h"
#include "plan/supplied_rows.h"

namespace tiercel::binding {
namespace {

[[noreturn]] void throw_unknown_column(const syntax::Name& name, const CatalogEntry& table) {
  std::vector<std::string> candidates;
  for (const ColumnDefinition& column : table.table.columns) candidates.push_back(column.name);
  throw Error(ErrorCode::kUnknownColumn, "table \"{}\" has no column \"{}\"", table.name, name.text)
      .at(name.span)
      .suggest(closest_name(name.text, candidates));
}

// The value that an assignment gives to the column at `position` in its list.
const syntax::Expression& assigned_value(const syntax::Assignment& assignment, std::size_t position,
                                         const CatalogEntry& table) {
  const syntax::Expression& value = *assignment.value;
  const auto* call = value.as<syntax::Call>();
  if (!call || call->name.text != "row") return value;
  check_value_count(assignment.columns.size(), value.arguments.size(), table, value.span);
  return *value.arguments[position];
}

QueryPlan bind_returning(FromClause changed, const ChangeSite& site) {
  if (std::holds_alternative<syntax::Merge>(site.change.action)) {
    changed.scope.columns().back().hidden = true;
  } else {
    changed.scope.truncate(changed.scope.size() - 1);
  }
  const SelectList items(site.change.returning, changed.scope, site.environment.columns());
  ExpressionBinder binder(site.environment, changed.scope, {"RETURNING"}, &items);
  ExprList values;
  for (std::size_t i = 0; i < items.size(); ++i) values.push_back(binder.bind_item(i));
  QueryPlan plan = finish_rows(join_subqueries(std::move(changed.plan), binder.take_subqueries()), values, site);
  for (std::size_t i = 0; i < items.size(); ++i) plan.result_names[i] = items[i].name;
  return plan;
}

}  // namespace

Located find_target_table(const syntax::Path& path, const BindContext& context) {
  return with_position(path.span(), [&] {
    Located target = context.session.find_for_writing(EntryKind::kTable, texts_of(path), context.write);
    if (!target) throw unknown_table_error(path.last(), context.session.visible_names(EntryKind::kTable));
    if (target.entry->kind == EntryKind::kView) {
      throw Error(ErrorCode::kInvalidQuery, "cannot change \"{}\": it is a view", target.entry->name);
    }
    return target;
  });
}

BoundChange bind_statement(const syntax::ChangeStatement& change, StatementState& statement) {
  const syntax::Change& tree = *change.tree;
  const Located target = find_target_table(tree.table, statement.context);
  const CommonTableScope with(tree.with, {&statement});
  const ChangeSite site{tree, target, with.environment()};
  ChangePlan plan = std::visit([&](const auto& action) { return bind_change(action, site); }, tree.action);
  if (!tree.returning.empty()) {
    plan.returning = bind_deferred(site, {{"merge_action", TypeId::kVarchar}}, &bind_returning);
  }
  return {target, std::move(plan)};
}

std::vector<std::size_t> choose_columns(std::span<const syntax::Name> names, const CatalogEntry& table) {
  const std::vector<ColumnDefinition>& columns = table.table.columns;
  std::vector<std::size_t> chosen(names.empty() ? columns.size() : 0);
  std::iota(chosen.begin(), chosen.end(), 0);
  if (names.empty()) return chosen;

  std::unordered_map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < columns.size(); ++i) positions.emplace(ascii_lower(columns[i].name), i);
  std::vector<bool> seen(columns.size());
  for (const syntax::Name& name : names) {
    const auto found = positions.find(ascii_lower(name.text));
    if (found == positions.end()) throw_unknown_column(name, table);
    if (seen[found->second]) {
      throw Error(ErrorCode::kInvalidQuery, "the statement names column \"{}\" twice", name.text).at(name.span);
    }
    seen[found->second] = true;
    chosen.push_back(found->second);
  }
  return chosen;
}

void check_value_count(std::size_t column_count, std::size_t value_count, const CatalogEntry& table, SourceSpan span) {
  if (column_count == value_count) return;
  throw Error(ErrorCode::kInvalidQuery, "the change to \"{}\" has {} columns but {} values", table.name, column_count,
              value_count)
      .at(span);
}

ExprPtr bind_value(const syntax::Expression& value, std::size_t column, ExpressionBinder& binder,
                   const ChangeSite& site) {
  return with_position(value.span, [&] {
    if (value.as<syntax::Default>()) return bind_default(site.target, column, *site.environment.statement);
    return make_cast(binder.bind(value), site.columns()[column].type);
  });
}

ColumnValues bind_assignments(std::span<const syntax::Assignment> assignments, ExpressionBinder& binder,
                              const ChangeSite& site) {
  const CatalogEntry& table = *site.target.entry;
  std::vector<syntax::Name> names;
  for (const syntax::Assignment& assignment : assignments) {
    names.insert(names.end(), assignment.columns.begin(), assignment.columns.end());
  }
  ColumnValues bound{choose_columns(names, table)};
  for (const syntax::Assignment& assignment : assignments) {
    for (std::size_t i = 0; i < assignment.columns.size(); ++i) {
      const std::size_t column = bound.columns[bound.values.size()];
      bound.values.push_back(bind_value(assigned_value(assignment, i, table), column, binder, site));
    }
  }
  return bound;
}

QueryPlan finish_rows(PlanPtr input, const ExprList& expressions, const ChangeSite& site) {
  ColumnTable& columns = site.environment.columns();
  Relation rows;
  AssignmentSet computed(columns);
  for (const ExprPtr& expression : expressions) {
    const bool is_column = expression->kind == ExpressionKind::kColumn;
    rows.columns.push_back(is_column ? expression->column
                                     : computed.add(expression, fmt::format("value{}", rows.columns.size())));
    rows.names.push_back(columns[rows.columns.back()].name);
  }
  rows.plan = computed.project(std::move(input));
  return finish_plan(std::move(rows), *site.environment.statement);
}

DeferredQuery bind_deferred(const ChangeSite& site, const Schema& further_columns,
                            FunctionRef<QueryPlan(FromClause, const ChangeSite&)> bind) {
  StatementState statement(site.environment.context(), 0);
  const CommonTableScope with(site.change.with, {&statement});
  const auto input = std::make_shared<SuppliedRows>(site.target.entry->table.schema(), further_columns);
  Relation rows = make_scan(site.target.entry->name, input, statement.columns);
  Scope scope(site.name(), rows.columns, std::move(rows.names));
  scope.columns()[site.columns().size()].hidden = true;
  if (site.change.alias.text.empty()) scope.set_schema(schema_name_of(*site.target.transaction, *site.target.entry));
  return {input, bind({std::move(rows.plan), std::move(scope)}, {site.change, site.target, with.environment()})};
}

}  // namespace tiercel::binding
