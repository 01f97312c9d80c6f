#include "api/inspection.h"

#include "api/run_statement.h"
#include "api/statements/statement_run.h"
#include "binder/expression_binder.h"
#include "parser/statement.h"

namespace tiercel {
namespace {

void inspect(Connection& connection, std::span<const Value> parameters, FunctionRef<void(const BindContext&)> look) {
  std::exception_ptr failure;
  run_as_statement(connection.database(), connection.session(), connection.lowered_flag(),
                   [&](const StatementRun& statement) {
                     statement.session.check_usable();
                     statement.scope->guesses.forbid();
                     try {
                       look(statement.bind_context(parameters));
                     } catch (const Error&) {
                       failure = std::current_exception();
                     }
                     return statement.success();
                   });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

Type find_type(Connection& connection, std::string_view name) {
  Type type;
  try {
    const syntax::ExpressionPtr cast = syntax::parse_expression_text(fmt::format("CAST(NULL AS {})", name));
    inspect(connection, {}, [&](const BindContext& context) {
      binding::StatementState state(context, name.size());
      type = binding::bind_standalone(*cast, {&state}, "a type")->type;
    });
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kSyntax) throw Error(ErrorCode::kUnknownType, "\"{}\" is not a type", name);
    throw Error(error.code(), "{}", error.message()).hint(error.hint());  // Without a position.
  }
  return type;
}

Schema describe_result(Connection& connection, const Statement& statement, std::span<const Value> parameters) {
  if (statement.tree->explain != syntax::Statement::Explain::kNo) return plan_schema();
  const auto& node = statement.tree->node;
  if (!std::holds_alternative<syntax::QueryStatement>(node) && !std::holds_alternative<syntax::ChangeStatement>(node) &&
      !std::holds_alternative<syntax::Execute>(node)) {
    return {};
  }
  Schema schema;
  inspect(connection, parameters, [&](const BindContext& context) {
    const BoundStatement bound = tiercel::bind(statement, context);
    if (const auto* query = std::get_if<BoundQuery>(&bound)) schema = schema_of(query->plan);
    const auto* change = std::get_if<BoundChange>(&bound);
    if (change != nullptr && change->plan.returning) schema = schema_of(change->plan.returning->rows);
  });
  return schema;
}

}  // namespace tiercel
