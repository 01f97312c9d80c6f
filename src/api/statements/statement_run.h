// Runs bound statements: one overload of run() for each kind, with a file for each family.
#pragma once

#include "api/result.h"
#include "binder/binder.h"
#include "plan/explain.h"

namespace tiercel {

// What a running statement works with. Its caller commits afterwards, or rolls back if it throws.
struct StatementRun {
  std::shared_ptr<const StatementScope> scope;
  Session& session;
  WriteContext write;

  BindContext bind_context(std::span<const Value> parameters = {}) const;

  // Throws unless the types that files were read with hold for all their rows. It is called after the statement, and
  // before anything that a rollback would not undo.
  void confirm_types() const { scope->guesses.confirm(write.scheduler, scope->memory()); }

  // The results of statements that return no rows of their own.
  Result count(std::optional<std::uint64_t> row_count) const;
  Result success() const;
};

// queries.cpp
Result run(BoundQuery& query, const StatementRun& statement);
Result run(BoundExplain& explained, const Statement& written, const StatementRun& statement);

// definitions.cpp
Result run(BoundDefinition& change, const StatementRun& statement);

// changes.cpp
Result run(BoundChange& bound, const StatementRun& statement);
// With `analyze` it makes the change too.
PlanDescription explain(BoundChange& bound, bool analyze, const StatementRun& statement);
// Appends the plan's rows, which have the table's types, with every constraint enforced. Returns how many there were.
std::uint64_t insert_rows(const Located& target, QueryPlan rows, const StatementRun& statement);

// copy.cpp
Result run(BoundCopy& copy, const StatementRun& statement);
// With `analyze` it writes the files too.
PlanDescription explain(BoundCopy& copy, bool analyze, const StatementRun& statement);

// control.cpp
Result run(BoundSet& set, const StatementRun& statement);
Result run(syntax::Control& control, const StatementRun& statement);
// Whether it may run in a transaction that is aborted.
bool may_follow_failure(const Statement& statement);

}  // namespace tiercel
