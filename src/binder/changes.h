// Binds the statements that change rows. Each has a file of its own, and changes.cpp has what they share.
#pragma once

#include "binder/environment.h"
#include "binder/from_clause.h"
#include "parser/changes.h"

namespace tiercel::binding {

// The table that a statement changes, ready for that.
Located find_target_table(const syntax::Path& path, const BindContext& context);

BoundChange bind_statement(const syntax::ChangeStatement& change, StatementState& statement);

// The statement that is being bound.
struct ChangeSite {
  const syntax::Change& change;
  Located target;
  Environment environment;  // With the statement's WITH.

  const std::vector<ColumnDefinition>& columns() const { return target.entry->table.columns; }
  // What expressions call the table.
  const std::string& name() const { return change.alias.text.empty() ? target.entry->name : change.alias.text; }
};

ChangePlan bind_change(const syntax::Insert& insert, const ChangeSite& site);
ChangePlan bind_change(const syntax::Update& update, const ChangeSite& site);
ChangePlan bind_change(const syntax::Delete& removal, const ChangeSite& site);
ChangePlan bind_change(const syntax::Merge& merge, const ChangeSite& site);

// An INSERT of the rows into the named columns, or into all if there are no names.
BoundChange bind_insertion(const Located& target, std::span<const syntax::Name> columns, Relation rows,
                           StatementState& statement);

// The positions of the named columns, or of all if there are no names. Throws if one is unknown or named twice.
std::vector<std::size_t> choose_columns(std::span<const syntax::Name> names, const CatalogEntry& table);
// Throws unless the counts agree.
void check_value_count(std::size_t column_count, std::size_t value_count, const CatalogEntry& table, SourceSpan span);

// New values for some of the table's columns, cast to their types.
struct ColumnValues {
  std::vector<std::size_t> columns;
  ExprList values;
};
// A value may be DEFAULT.
ExprPtr bind_value(const syntax::Expression& value, std::size_t column, ExpressionBinder& binder,
                   const ChangeSite& site);
ColumnValues bind_assignments(std::span<const syntax::Assignment> assignments, ExpressionBinder& binder,
                              const ChangeSite& site);

// The expressions, as the result of a query over `input`. It finishes the statement's plan.
QueryPlan finish_rows(PlanPtr input, const ExprList& expressions, const ChangeSite& site);

// Binds a further query of the statement. `bind` gets a site of its own, and a scan whose scope has the table's
// columns, the hidden row id, and then the further columns.
DeferredQuery bind_deferred(const ChangeSite& site, const Schema& further_columns,
                            FunctionRef<QueryPlan(FromClause, const ChangeSite&)> bind);

}  // namespace tiercel::binding
