// Binds FROM: its joins in from_clause.cpp, and the tables, views, files and functions that they join in tables.cpp.
#pragma once

#include <span>

#include "binder/environment.h"
#include "binder/scope.h"

namespace tiercel::binding {

struct FromClause {
  PlanPtr plan;
  Scope scope;
};

// No tables give one row of no columns.
FromClause bind_from(std::span<const syntax::TablePtr> tables, const Environment& environment);

// Joins on the condition or, if that is null, on the columns. The scope has the left's columns and then the right's.
FromClause join_tables(JoinKind kind, FromClause left, FromClause right, const syntax::Expression* condition,
                       std::span<const syntax::Name> using_columns, const Environment& environment);

// Anything but a join.
FromClause bind_single_table(const syntax::Table& table, const Environment& environment);

// A scan of the table that a statement changes. The last column of its scope is the row id.
FromClause bind_target_table(const Located& target, const syntax::Name& alias, const Environment& environment);

}  // namespace tiercel::binding
