#include "api/run_statement.h"

#include "api/statements/statement_run.h"

namespace tiercel {

Result run_statement(const Statement& statement, std::span<const Value> parameters,
                     const std::shared_ptr<Database>& database, Session& session, const InterruptFlag& interrupted) {
  return run_as_statement(database, session, interrupted, [&](const StatementRun& running, bool& may_have_changed) {
    if (!may_follow_failure(statement)) session.check_usable();
    BoundStatement bound = tiercel::bind(statement, running.bind_context(parameters));
    may_have_changed = true;
    return std::visit([&](auto& kind) { return run(kind, running); }, bound);
  });
}

Result run_as_statement(const std::shared_ptr<Database>& database, Session& session, const InterruptFlag& interrupted,
                        FunctionRef<Result(const StatementRun&, bool& may_have_changed)> body) {
  bool may_have_changed = false;
  try {
    const auto scope = std::make_shared<const StatementScope>(database, interrupted);
    const StatementRun running{scope, session, scope->write_context()};
    Result result = body(running, may_have_changed);
    session.finish_statement(running.write);
    return result;
  } catch (...) {
    session.fail_statement(may_have_changed);
    throw;
  }
}

}  // namespace tiercel
