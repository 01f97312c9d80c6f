#include "api/statements/statement_run.h"

namespace tiercel {

Result run(BoundSet& set, const StatementRun& statement) {
  SourceSpan culprit = set.name_span;
  try {
    const Setting& setting = find_setting(set.name);
    if (set.value) culprit = set.value_span;
    if (set.value && set.value->is_null()) throw Error(ErrorCode::kInvalidArgument, "{} cannot be NULL", set.name);
    statement.scope->database->set(setting, set.value ? set.value->to_string() : setting.default_text());
  } catch (Error& error) {
    error.at(culprit);
    throw;
  }
  return statement.success();
}

Result run(BoundCheckpoint& /*checkpoint*/, const StatementRun& statement) {
  Session& session = statement.session;
  if (const auto store = session.find_store(session.current_schema().database)) store->checkpoint(statement.write);
  return statement.success();
}

}  // namespace tiercel
