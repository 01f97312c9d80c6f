// Runs SET, the transaction statements, and those about whole databases.
#include "api/statements/databases.h"
#include "api/statements/remote.h"
#include "api/upkeep/upkeep.h"
#include "binder/changes.h"
#include "binder/names.h"
#include "common/ascii.h"
#include "parser/statement.h"

namespace tiercel {
namespace {

using Action = syntax::TransactionControl::Action;

void perform(const syntax::TransactionControl& control, const StatementRun& statement) {
  Session& session = statement.session;
  switch (control.action) {
    case Action::kBegin:
    case Action::kBeginReadOnly:
      return session.begin(control.action == Action::kBeginReadOnly);
    case Action::kCommit:
      return session.commit(statement.write);
    case Action::kRollback:
      return session.rollback();
    case Action::kSavepoint:
      return session.savepoint(control.savepoint);
    case Action::kRelease:
      return session.release_savepoint(control.savepoint);
    case Action::kRollbackTo:
      return session.rollback_to_savepoint(control.savepoint);
  }
}

Located require_table(const std::vector<std::string>& path, Session& session) {
  const Located table = session.find(EntryKind::kTable, path);
  if (!table) throw binding::unknown_table_error(path.back(), session.visible_names(EntryKind::kTable));
  if (table.entry->kind != EntryKind::kTable) throw Error(ErrorCode::kInvalidQuery, "\"{}\" is a view", path.back());
  return table;
}

void perform(const syntax::Checkpoint& checkpoint, const StatementRun& statement) {
  const std::shared_ptr<Store> store = checkpoint.table.empty()
                                           ? require_store(checkpoint.database, statement.session)
                                           : require_table(checkpoint.table, statement.session).transaction->store();
  checkpoint_with_merges(store, statement);
}

void perform(const syntax::Optimize& optimize, const StatementRun& statement) {
  syntax::Path path;
  for (const std::string& part : optimize.table) path.parts.push_back({part});
  optimize_table(binding::find_target_table(path, statement.bind_context()), statement);
}

// Statistics are kept as rows are written, so there is nothing to gather.
void perform(const syntax::Analyze& analyze, const StatementRun& statement) {
  if (!analyze.table.empty()) require_table(analyze.table, statement.session);
}

void perform(const syntax::Use& use, const StatementRun& statement) { statement.session.use(use.qualifiers); }

void perform(const syntax::Prepare& prepare, const StatementRun& statement) {
  statement.session.prepared_statements()[ascii_lower(prepare.name)] = prepare.statement;
}

void perform(const syntax::Deallocate& deallocate, const StatementRun& statement) {
  statement.session.prepared_statements().erase(ascii_lower(deallocate.name));
}

// SET schema is USE by another name.
void set_schema(const std::optional<Value>& value, Session& session) {
  session.use(value ? binding::split_qualified_name(value->to_string())
                    : std::vector{session.current_schema().database, SchemaName().schema});
}

}  // namespace

Result run(BoundSet& set, const StatementRun& statement) {
  SourceSpan culprit = set.name_span;
  try {
    if (set.name == "schema") {
      set_schema(set.value, statement.session);
      return statement.success();
    }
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

Result run(syntax::Control& control, const StatementRun& statement) {
  const auto run_kind = [&](const auto& kind) {
    if constexpr (std::is_void_v<decltype(perform(kind, statement))>) {
      perform(kind, statement);
      return statement.success();
    } else {
      return perform(kind, statement);
    }
  };
  return std::visit(run_kind, control);
}

bool may_follow_failure(const Statement& statement) {
  const auto* control = std::get_if<syntax::TransactionControl>(std::get_if<syntax::Control>(&statement.tree->node));
  return control && (control->action == Action::kCommit || control->action == Action::kRollback ||
                     control->action == Action::kRollbackTo);
}

}  // namespace tiercel
