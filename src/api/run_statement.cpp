#include "api/run_statement.h"

#include "api/statements/statement_run.h"
#include "common/interruption.h"

namespace tiercel {

Result run_statement(const Statement& statement, std::span<const Value> parameters,
                     const std::shared_ptr<Database>& database, Session& session, const InterruptFlag& interrupted) {
  return run_as_statement(database, session, interrupted, [&](const StatementRun& running) {
    if (!may_follow_failure(statement)) session.check_usable();
    BoundStatement bound = tiercel::bind(statement, running.bind_context(parameters));
    return std::visit([&](auto& kind) { return run(kind, running); }, bound);
  });
}

Result run_as_statement(const std::shared_ptr<Database>& database, Session& session, const InterruptFlag& interrupted,
                        FunctionRef<Result(const StatementRun&)> body) {
  const InterruptScope interrupt_scope(*interrupted);
  try {
    const auto scope = std::make_shared<const StatementScope>(database, interrupted);
    const StatementRun running{scope, session, scope->write_context()};
    Result result = body(running);
    session.finish_statement(running.write);
    return result;
  } catch (...) {
    session.fail_statement();
    throw;
  }
}

}  // namespace tiercel
