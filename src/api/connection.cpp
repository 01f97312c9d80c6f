#include "api/connection.h"

#include "api/run_statement.h"

namespace tiercel {

Result Connection::run_script(std::string_view sql) {
  const InterruptFlag interrupted = interrupter_.lowered_flag();
  const std::vector<Statement> statements = parse(sql);
  for (const Statement& statement : statements) {
    if (statement.parameter_names.empty()) continue;
    throw Error(ErrorCode::kInvalidArgument, "the parameter ${} has no value", statement.parameter_names.front())
        .at(statement.span)
        .hint("prepare the statement, and bind its parameters");
  }
  for (const Statement& statement : statements) {
    if (interrupted->load()) throw Error(ErrorCode::kInterrupted, "the statement was interrupted");
    Result result = run_statement(statement, {}, database_, session_, interrupted);
    if (&statement == &statements.back()) return result;
    result.drain();
  }
  return {database_->memory(), TIERCEL_RESULT_STATUS, Schema()};
}

Result Connection::run(const Statement& statement, std::span<const Value> parameters) {
  return run_statement(statement, parameters, database_, session_, interrupter_.lowered_flag());
}

}  // namespace tiercel
