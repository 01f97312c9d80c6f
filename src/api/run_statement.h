#pragma once

#include <span>

#include "api/result.h"
#include "catalog/session.h"
#include "parser/parser.h"

namespace tiercel {

// Binds the statement against the latest catalog. A query is left to run as its result is read. Any other statement is
// complete on return: it publishes its change in one step at its end, so one that throws has changed nothing.
Result run_statement(const Statement& statement, std::span<const Value> parameters,
                     const std::shared_ptr<Database>& database, Session& session, const InterruptFlag& interrupted);

struct StatementRun;

// The frame of a statement: it commits if `body` returns, unless a transaction is open. If `body` throws, the open
// transaction is aborted.
Result run_as_statement(const std::shared_ptr<Database>& database, Session& session, const InterruptFlag& interrupted,
                        FunctionRef<Result(const StatementRun&)> body);

}  // namespace tiercel
