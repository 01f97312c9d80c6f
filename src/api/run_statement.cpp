#include "api/run_statement.h"

#include "api/statements/statement_run.h"
#include "api/upkeep/upkeep.h"

namespace tiercel {
namespace {

// What a statement may have changed by the time that it starts over.
class Restart {
 public:
  explicit Restart(Session& session) : session_(session), changes_(session.save_changes()) {
    if (session.random_position()) random_position_ = session.random_position()->load();
  }

  void undo() const {
    session_.restore_changes(changes_);
    if (random_position_) session_.random_position()->store(*random_position_);
  }

 private:
  Session& session_;
  Session::Changes changes_;
  std::optional<std::uint64_t> random_position_;
};

// A view is bound again at each use, and a plain EXPLAIN promises to read no table.
bool depends_on_types(const BoundStatement& bound) {
  if (const auto* explained = std::get_if<BoundExplain>(&bound)) return explained->analyze;
  const auto* definition = std::get_if<BoundDefinition>(&bound);
  return definition == nullptr || definition->rows.has_value();
}

// Gives nothing, and has changed nothing, if the types that a file's sample suggested may be wrong.
std::optional<Result> try_statement(const Statement& statement, std::span<const Value> parameters,
                                    const StatementRun& running) {
  TypeGuesses& guesses = running.scope->guesses;
  std::optional<Restart> restart;
  try {
    BoundStatement bound = tiercel::bind(statement, running.bind_context(parameters));
    const bool needs_true_types = depends_on_types(bound);
    if (needs_true_types && guesses.are_void()) return std::nullopt;
    if (guesses.is_pending()) restart.emplace(running.session);
    const auto run_kind = [&]<typename Kind>(Kind& kind) {
      if constexpr (std::is_same_v<Kind, BoundExplain>) {
        return run(kind, statement, running);
      } else {
        return run(kind, running);
      }
    };
    Result result = std::visit(run_kind, bound);
    needs_true_types ? running.confirm_types() : guesses.abandon();
    return result;
  } catch (const Error& error) {
    if (!guesses.may_have_caused(error)) throw;
    if (restart) restart->undo();
    return std::nullopt;
  }
}

}  // namespace

Result run_statement(const Statement& statement, std::span<const Value> parameters,
                     const std::shared_ptr<Database>& database, Session& session, const InterruptFlag& interrupted) {
  interrupted->note_text(statement.span.end - statement.span.begin);
  return run_as_statement(database, session, interrupted, [&](const StatementRun& running) {
    if (!may_follow_failure(statement)) session.check_usable();
    if (std::optional<Result> result = try_statement(statement, parameters, running)) return std::move(*result);
    running.scope->guesses.abandon();
    return try_statement(statement, parameters, running).value();
  });
}

Result run_as_statement(const std::shared_ptr<Database>& database, Session& session, const InterruptFlag& interrupted,
                        FunctionRef<Result(const StatementRun&)> body) {
  try {
    std::optional<Result> result;
    interrupted->watch([&] {
      const auto scope = std::make_shared<const StatementScope>(database, interrupted);
      const StatementRun running{scope, session, scope->write_context()};
      result = body(running);
      if (scope->reads_row_ids) session.keep_row_ids();
      session.finish_statement(running.write);
      merge_after_commit(database, session, interrupted);
    });
    return std::move(result).value();
  } catch (...) {
    session.fail_statement();
    throw;
  }
}

}  // namespace tiercel
