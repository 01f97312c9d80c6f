#include "binder/binder.h"

#include "binder/changes.h"
#include "binder/copy.h"
#include "binder/definitions/definitions.h"
#include "binder/expression_binder.h"
#include "binder/prepared.h"
#include "binder/query.h"
#include "common/ascii.h"
#include "parser/statement.h"

namespace tiercel {
namespace binding {

static BoundQuery bind_statement(const syntax::QueryStatement& query, StatementState& statement) {
  return {finish_plan(bind_query(*query.query, {&statement}), statement), statement.draws_from_sequence};
}

static BoundDefinition bind_statement(const syntax::Definition& definition, StatementState& statement) {
  return std::visit([&](const auto& node) { return bind_definition(node, statement); }, definition.node);
}

static BoundSet bind_statement(const syntax::Set& set, StatementState& statement) {
  BoundSet bound{ascii_lower(set.name.text), set.name.span};
  if (set.value) {
    bound.value = evaluate_option(*set.value, {&statement}, "SET");
    bound.value_span = set.value->span;
  }
  return bound;
}

static syntax::Control bind_statement(const syntax::Control& control, StatementState& statement) {
  if (const auto* prepare = std::get_if<syntax::Prepare>(&control)) check_names(prepare->statement, statement.context);
  return control;
}

}  // namespace binding

using Explain = syntax::Statement::Explain;

static BoundStatement bind_as(Explain explain, const Statement& statement, const BindContext& context);

static BoundStatement bind_execute(const syntax::Execute& execute, Explain explain, binding::StatementState& state) {
  const Statement& prepared = binding::find_prepared(execute.call.name, state.context.session);
  const std::vector<Value> parameters = binding::evaluate_parameters(execute.call, prepared, state);
  if (explain != Explain::kNo && std::holds_alternative<syntax::Definition>(prepared.tree->node)) {
    throw Error(ErrorCode::kUnsupported, "EXPLAIN of a prepared definition is not supported");
  }
  if (prepared.tree->explain_format != syntax::Statement::ExplainFormat::kText) {
    throw Error(ErrorCode::kUnsupported, "EXECUTE of an EXPLAIN with a FORMAT is not supported")
        .hint("prepare the statement alone, and write EXPLAIN (FORMAT ...) EXECUTE");
  }
  BindContext context = state.context;
  context.parameters = parameters;
  try {
    return bind_as(std::max(explain, prepared.tree->explain), prepared, context);
  } catch (const Error& error) {
    // Its position is in the text of the PREPARE.
    throw Error(error.code(), "{}", error.message()).hint(error.hint());
  }
}

static BoundStatement bind_as(Explain explain, const Statement& statement, const BindContext& context) {
  binding::StatementState state(context, statement.span.end - statement.span.begin);
  const auto bind_node = [&]<typename Node>(const Node& node) -> BoundStatement {
    if constexpr (std::is_same_v<Node, syntax::Execute>) {
      return bind_execute(node, explain, state);
    } else {
      auto bound = binding::bind_statement(node, state);
      if constexpr (std::is_constructible_v<decltype(BoundExplain::subject), decltype(bound)>) {
        if (explain != Explain::kNo) return BoundExplain{std::move(bound), explain == Explain::kAnalyze};
      }
      return bound;
    }
  };
  return binding::with_position(statement.span, [&] { return std::visit(bind_node, statement.tree->node); });
}

BoundStatement bind(const Statement& statement, const BindContext& context) {
  return bind_as(statement.tree->explain, statement, context);
}

}  // namespace tiercel
