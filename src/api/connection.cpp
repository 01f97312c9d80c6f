#include "api/connection.h"

#include "api/run_statement.h"

namespace tiercel {
namespace {

std::vector<Statement> parse_script(std::string_view sql) {
  std::vector<Statement> statements = parse(sql);
  for (const Statement& statement : statements) {
    if (statement.parameter_names.empty()) continue;
    throw Error(ErrorCode::kInvalidArgument, "the parameter ${} has no value", statement.parameter_names.front())
        .at(statement.span)
        .hint("prepare the statement, and bind its parameters");
  }
  return statements;
}

}  // namespace

Result Connection::run_script(std::string_view sql) {
  const InterruptFlag interrupted = lowered_flag();
  std::vector<Statement> statements;
  try {
    interrupted->note_text(sql.size());
    interrupted->watch([&] { statements = parse_script(sql); });
  } catch (...) {
    session_.fail_statement();
    throw;
  }
  for (const Statement& statement : statements) {
    if (*interrupted) interrupted->throw_stopped();
    Result result = run_statement(statement, {}, database_, session_, interrupted);
    if (&statement == &statements.back()) return result;
    result.drain();
    if (!*interrupted) interrupted->begin(database_->max_execution_time());
  }
  return {database_->memory(), TIERCEL_RESULT_STATUS, Schema()};
}

Result Connection::run(const Statement& statement, std::span<const Value> parameters) {
  return run_statement(statement, parameters, database_, session_, lowered_flag());
}

}  // namespace tiercel
