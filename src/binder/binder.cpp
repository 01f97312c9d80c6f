#include "binder/binder.h"

#include "binder/changes.h"
#include "binder/definitions/definitions.h"
#include "binder/expression_binder.h"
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

static syntax::Control bind_statement(const syntax::Control& control, StatementState&) { return control; }

}  // namespace binding

BoundStatement bind(const Statement& statement, const BindContext& context) {
  using Explain = syntax::Statement::Explain;
  const Explain explain = statement.tree->explain;
  binding::StatementState state(context, statement.span.end - statement.span.begin);
  const auto bind_node = [&](const auto& node) -> BoundStatement {
    auto bound = binding::bind_statement(node, state);
    if constexpr (std::is_constructible_v<decltype(BoundExplain::subject), decltype(bound)>) {
      if (explain != Explain::kNo) return BoundExplain{std::move(bound), explain == Explain::kAnalyze};
    }
    return bound;
  };
  return binding::with_position(statement.span, [&] { return std::visit(bind_node, statement.tree->node); });
}

}  // namespace tiercel
