#include "api/run_statement.h"

#include "api/statements/statement_run.h"

namespace tiercel {

Result run_statement(const Statement& statement, std::span<const Value> parameters,
                     const std::shared_ptr<Database>& database, Session& session, const InterruptFlag& interrupted) {
  const auto scope = std::make_shared<const StatementScope>(database, interrupted);
  const StatementRun running{scope, session, scope->write_context()};
  bool may_have_changed = false;
  try {
    if (!may_follow_failure(statement)) session.check_usable();
    BoundStatement bound = tiercel::bind(statement, running.bind_context(parameters));
    may_have_changed = true;
    Result result = std::visit([&](auto& kind) { return run(kind, running); }, bound);
    session.finish_statement(running.write);
    return result;
  } catch (...) {
    session.fail_statement(may_have_changed);
    throw;
  }
}

}  // namespace tiercel
